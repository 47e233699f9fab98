// y = x.clone(); y[:, -1] = 0; return y
func.func @main(%x: !torch.vtensor<[?,8],f32>) -> !torch.vtensor {
  %int-1 = torch.constant.int -1
  %int0 = torch.constant.int 0
  %int1 = torch.constant.int 1
  %y = torch.copy.to_tensor %x : !torch.tensor<[?,8],f32>
  %last = torch.aten.select.int %y, %int1, %int-1 : !torch.tensor<[?,8],f32>, !torch.int, !torch.int -> !torch.tensor
  %filled = torch.aten.fill_.Scalar %last, %int0 : !torch.tensor, !torch.int -> !torch.tensor
  %loose = torch.tensor_static_info_cast %y : !torch.tensor<[?,8],f32> to !torch.tensor
  %result = torch.copy.to_vtensor %loose : !torch.vtensor
  return %result : !torch.vtensor
}
