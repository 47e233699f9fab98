// Self-attention with 4 heads over any number of tokens. Only the arguments have types.
func.func @main(%x: !torch.vtensor<[2,?,64],f32>, %w: !torch.vtensor<[192,64],f32>) -> !torch.vtensor {
  %none = torch.constant.none
  %int-1 = torch.constant.int -1
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %int4 = torch.constant.int 4
  %int16 = torch.constant.int 16
  %batch = torch.aten.size.int %x, %int0 : !torch.vtensor<[2,?,64],f32>, !torch.int -> !torch.int
  %tokens = torch.aten.size.int %x, %int1 : !torch.vtensor<[2,?,64],f32>, !torch.int -> !torch.int
  %qkv = torch.aten.linear %x, %w, %none : !torch.vtensor<[2,?,64],f32>, !torch.vtensor<[192,64],f32>, !torch.none -> !torch.vtensor
  %by_head = torch.prim.ListConstruct %batch, %tokens, %int3, %int4, %int16 : (!torch.int, !torch.int, !torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %split = torch.aten.view %qkv, %by_head : !torch.vtensor, !torch.list<int> -> !torch.vtensor
  %heads = torch.aten.transpose.int %split, %int1, %int3 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %q = torch.aten.select.int %heads, %int2, %int0 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %k = torch.aten.select.int %heads, %int2, %int1 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %v = torch.aten.select.int %heads, %int2, %int2 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %kt = torch.aten.transpose.int %k, %int2, %int3 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %scores = torch.aten.matmul %q, %kt : !torch.vtensor, !torch.vtensor -> !torch.vtensor
  %weights = torch.aten.softmax.int %scores, %int-1, %none : !torch.vtensor, !torch.int, !torch.none -> !torch.vtensor
  %mixed = torch.aten.matmul %weights, %v : !torch.vtensor, !torch.vtensor -> !torch.vtensor
  %by_token = torch.aten.transpose.int %mixed, %int1, %int2 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %joined = torch.aten.flatten.using_ints %by_token, %int2, %int3 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  %rows = torch.aten.flatten.using_ints %joined, %int0, %int1 : !torch.vtensor, !torch.int, !torch.int -> !torch.vtensor
  return %rows : !torch.vtensor
}
