// The shape of a static tensor is a constant.
func.func @count(%image: tensor<3x224x224xf32>) -> index {
  %shape = shape.shape_of %image : tensor<3x224x224xf32> -> tensor<?xindex>
  %count = shape.num_elements %shape : tensor<?xindex> -> index
  return %count : index
}

// The cast folds into `shape_of`, because the rank is known.
func.func @ranked(%tokens: tensor<?x?xi64>) -> tensor<2xindex> {
  %shape = shape.shape_of %tokens : tensor<?x?xi64> -> tensor<?xindex>
  %pair = tensor.cast %shape : tensor<?xindex> to tensor<2xindex>
  return %pair : tensor<2xindex>
}

// This cast stays: it is all that checks the rank.
func.func @unranked(%tokens: tensor<*xi64>) -> tensor<2xindex> {
  %shape = shape.shape_of %tokens : tensor<*xi64> -> tensor<?xindex>
  %pair = tensor.cast %shape : tensor<?xindex> to tensor<2xindex>
  return %pair : tensor<2xindex>
}
