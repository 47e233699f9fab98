"""The ops of onnxruntime that no standard op resembles. The others share that op's rule."""
