// This program cannot run: the padding makes %padded too wide for %bias.
func.func @main(%x: !torch.vtensor<[?,30],f32>, %bias: !torch.vtensor<[30],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %edges = torch.prim.ListConstruct %int1, %int1 : (!torch.int, !torch.int) -> !torch.list<int>
  %padded = torch.aten.constant_pad_nd %x, %edges, %int0 : !torch.vtensor<[?,30],f32>, !torch.list<int>, !torch.int -> !torch.vtensor
  %active = torch.aten.relu %padded : !torch.vtensor -> !torch.vtensor
  %sum = torch.aten.add.Tensor %active, %bias, %int1 : !torch.vtensor, !torch.vtensor<[30],f32>, !torch.int -> !torch.vtensor
  return %sum : !torch.vtensor
}
