// A reshape that changes nothing stands between a shape and the op that needs it.
func.func @main(%mask: !torch.vtensor<[1,16],i1>, %x: !torch.vtensor<[4,16],f32>) -> !torch.vtensor<[?,?],i1> {
  %int-1 = torch.constant.int -1
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %shape = torch.aten._shape_as_tensor %x : !torch.vtensor<[4,16],f32> -> !torch.vtensor<[2],si64>
  %flat = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %same = torch.aten.reshape %shape, %flat : !torch.vtensor<[2],si64>, !torch.list<int> -> !torch.vtensor<[?],si64>
  %first = torch.aten.select.int %same, %int0, %int0 : !torch.vtensor<[?],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %second = torch.aten.select.int %same, %int0, %int1 : !torch.vtensor<[?],si64>, !torch.int, !torch.int -> !torch.vtensor<[],si64>
  %rows = torch.aten.item %first : !torch.vtensor<[],si64> -> !torch.int
  %columns = torch.aten.item %second : !torch.vtensor<[],si64> -> !torch.int
  %sizes = torch.prim.ListConstruct %rows, %columns : (!torch.int, !torch.int) -> !torch.list<int>
  %wide = torch.aten.broadcast_to %mask, %sizes : !torch.vtensor<[1,16],i1>, !torch.list<int> -> !torch.vtensor<[?,?],i1>
  return %wide : !torch.vtensor<[?,?],i1>
}
