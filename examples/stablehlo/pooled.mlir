// The mean of each pair of rows, for any even number of them, in the manner of `jax.export`.
func.func @main(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x8xf32>) -> tensor<i32>
  %odd = stablehlo.remainder %rows, %two : tensor<i32>
  %is_even = stablehlo.compare EQ, %odd, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%is_even) {error_message = "the rows come in pairs", has_side_effect = true} : (tensor<i1>) -> ()
  %half = stablehlo.divide %rows, %two : tensor<i32>
  %first = stablehlo.reshape %half : (tensor<i32>) -> tensor<1xi32>
  %rest = stablehlo.constant dense<[2, 8]> : tensor<2xi32>
  %shape = stablehlo.concatenate %first, %rest, dim = 0 : (tensor<1xi32>, tensor<2xi32>) -> tensor<3xi32>
  %pairs = stablehlo.dynamic_reshape %x, %shape : (tensor<?x8xf32>, tensor<3xi32>) -> tensor<?x2x8xf32>
  %weights = stablehlo.constant dense<0.5> : tensor<2xf32>
  %mean = stablehlo.dot_general %pairs, %weights, contracting_dims = [1] x [0] : (tensor<?x2x8xf32>, tensor<2xf32>) -> tensor<?x8xf32>
  return %mean : tensor<?x8xf32>
}
