// `acme.glu` halves the last axis. Nothing says so until custom_rules.py is loaded.
func.func @main(%x: !torch.vtensor<[?,128],f32>, %w: !torch.vtensor<[64,10],f32>) -> !torch.vtensor {
  %gated = torch.operator "torch.acme.glu"(%x) : (!torch.vtensor<[?,128],f32>) -> !torch.vtensor
  %active = torch.aten.relu %gated : !torch.vtensor -> !torch.vtensor
  %logits = torch.aten.matmul %active, %w : !torch.vtensor, !torch.vtensor<[64,10],f32> -> !torch.vtensor
  return %logits : !torch.vtensor
}
