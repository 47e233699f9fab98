// A row and a column broadcast to a table, whose sizes a TOSA backend must be told.
func.func @table(%row: tensor<1x12xf32>, %column: tensor<7x1xf32>) -> tensor<*xf32> {
  %sum = tosa.add %row, %column : (tensor<1x12xf32>, tensor<7x1xf32>) -> tensor<?x?xf32>
  %clipped = tosa.tanh %sum : (tensor<?x?xf32>) -> tensor<*xf32>
  return %clipped : tensor<*xf32>
}
