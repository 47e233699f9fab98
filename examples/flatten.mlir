// A flatten, as exporters write it.
func.func @main(%x: !torch.vtensor<[?,4,8],f32>) -> !torch.vtensor {
  %int-1 = torch.constant.int -1
  %int2 = torch.constant.int 2
  %width = torch.aten.size.int %x, %int2 : !torch.vtensor<[?,4,8],f32>, !torch.int -> !torch.int
  %sizes = torch.prim.ListConstruct %int-1, %width : (!torch.int, !torch.int) -> !torch.list<int>
  %rows = torch.aten.view %x, %sizes : !torch.vtensor<[?,4,8],f32>, !torch.list<int> -> !torch.vtensor
  return %rows : !torch.vtensor
}
