// for _ in range(len(steps)): cache = torch.cat([cache, token], 1)
func.func @main(%prompt: !torch.vtensor<[1,?,64],f32>, %token: !torch.vtensor<[1,1,64],f32>, %steps: !torch.vtensor<[?],si64>) -> !torch.vtensor {
  %true = torch.constant.bool true
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %count = torch.aten.size.int %steps, %int0 : !torch.vtensor<[?],si64>, !torch.int -> !torch.int
  %start = torch.tensor_static_info_cast %prompt : !torch.vtensor<[1,?,64],f32> to !torch.vtensor
  %end = torch.prim.Loop %count, %true, init(%start) {
  ^bb0(%step: !torch.int, %cache: !torch.vtensor):
    %both = torch.prim.ListConstruct %cache, %token : (!torch.vtensor, !torch.vtensor<[1,1,64],f32>) -> !torch.list<vtensor>
    %longer = torch.aten.cat %both, %int1 : !torch.list<vtensor>, !torch.int -> !torch.vtensor
    torch.prim.Loop.condition %true, iter(%longer : !torch.vtensor)
  } : (!torch.int, !torch.bool, !torch.vtensor) -> !torch.vtensor
  return %end : !torch.vtensor
}
