// How many rows are kept is the sum of a constant mask.
func.func @main(%x: !torch.vtensor<[5,32],f32>) -> !torch.vtensor {
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %mask = torch.vtensor.literal(dense<[true, true, false, true, false]> : tensor<5xi1>) : !torch.vtensor<[5],i1>
  %sum = torch.aten.sum %mask, %none : !torch.vtensor<[5],i1>, !torch.none -> !torch.vtensor
  %count = torch.aten.Int.Tensor %sum : !torch.vtensor -> !torch.int
  %kept = torch.aten.narrow %x, %int0, %int0, %count : !torch.vtensor<[5,32],f32>, !torch.int, !torch.int, !torch.int -> !torch.vtensor
  return %kept : !torch.vtensor
}
