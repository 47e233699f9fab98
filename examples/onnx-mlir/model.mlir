// A small classifier's head, as onnx-mlir imports it.
module {
  func.func @main_graph(%arg0: tensor<?x8x?x?xf32> {onnx.dim_params = "0:batch,2:height,3:width", onnx.name = "image"}) -> (tensor<*xf16> {onnx.name = "features"}) {
    %0 = "onnx.MaxPoolSingleOut"(%arg0) {kernel_shape = [2, 2], pads = [1, 1, 1, 1], strides = [2, 2]} : (tensor<?x8x?x?xf32>) -> tensor<*xf32>
    %1 = "onnx.ReduceMeanV13"(%0) {axes = [3], keepdims = 0 : si64} : (tensor<*xf32>) -> tensor<*xf32>
    %2 = "onnx.Dim"(%arg0) {axis = 0 : si64} : (tensor<?x8x?x?xf32>) -> tensor<1xi64>
    %3 = onnx.Constant dense<-1> : tensor<1xi64>
    %4 = "onnx.Concat"(%2, %3) {axis = 0 : si64} : (tensor<1xi64>, tensor<1xi64>) -> tensor<*xi64>
    %5 = "onnx.Reshape"(%1, %4) : (tensor<*xf32>, tensor<*xi64>) -> tensor<*xf32>
    %6 = "onnx.Cast"(%5) {to = f16} : (tensor<*xf32>) -> tensor<*xf16>
    onnx.Return %6 : tensor<*xf16>
  }
  "onnx.EntryPoint"() {func = @main_graph} : () -> ()
}
