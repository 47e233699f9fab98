// A tile is put into a canvas. Every offset and size is a constant, but no type says so.
func.func @paste(%tile: tensor<8x8xf32>) -> tensor<?x?xf32> {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %canvas = tensor.empty(%c32, %c32) : tensor<?x?xf32>
  %loose = tensor.cast %tile : tensor<8x8xf32> to tensor<?x?xf32>
  %pasted = tensor.insert_slice %loose into %canvas[%c4, %c4] [%c8, %c8] [1, 1] : tensor<?x?xf32> into tensor<?x?xf32>
  return %pasted : tensor<?x?xf32>
}
