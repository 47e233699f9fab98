// A product with the first three columns of a matrix, after bufferization.
func.func @project(%x: memref<4x8xf32>, %w: memref<8x6xf32>) -> memref<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %any = memref.cast %w : memref<8x6xf32> to memref<?x?xf32>
  %rows = memref.dim %x, %c0 : memref<4x8xf32>
  %inner = memref.dim %any, %c0 : memref<?x?xf32>
  %part = memref.subview %any[0, 0] [%inner, %c3] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1]>>
  %y = memref.alloc(%rows, %c3) : memref<?x?xf32>
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %c3 {
      affine.store %zero, %y[%i, %j] : memref<?x?xf32>
    }
  }
  linalg.matmul ins(%x, %part : memref<4x8xf32>, memref<?x?xf32, strided<[?, 1]>>) outs(%y : memref<?x?xf32>)
  return %y : memref<?x?xf32>
}
