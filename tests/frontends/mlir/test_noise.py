"""IR as people paste it: in bug reports, and in the logs of compilers."""

import pytest

import shapeinfer

CLEAN = """\
func.func @main(%x: !torch.vtensor<[2,3],f32>) -> !torch.vtensor {
  %int0 = torch.constant.int 0
  %0 = torch.aten.unsqueeze %x, %int0 : !torch.vtensor<[2,3],f32>, !torch.int -> !torch.vtensor
  return %0 : !torch.vtensor
}
"""
REFINED = str(shapeinfer.refine(shapeinfer.parse(CLEAN)))
ERROR = """\
model.mlir:1:1: error: unsupported by backend contract: tensor with unknown rank
func.func @main(%x: !torch.vtensor<[2,3],f32>) -> !torch.vtensor {
^
model.mlir:1:1: note: see current operation: \n\
"func.func"() <{sym_name = "main"}> ({
^bb0(%arg0: !torch.vtensor):
  "func.return"(%arg0) : (!torch.vtensor) -> ()
}) : () -> ()
model.mlir:3:8: note: see current operation: %1 = "torch.aten.t"(%0) : (i32) -> i32
"""
WARNING = """\
/opt/site-packages/torch/jit.py:12: UserWarning: module attributes are odd
  warnings.warn(
loc("model.py":3:4): warning: an op was left as it is
"""
DUMP = "// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n"
SETTINGS = {
    "fence": "It fails:\n\n```mlir\n{0}```\n\nfunc.func @main is the one.\n",
    "bare-fence": "~~~\n{0}~~~",
    "other-fences": "```python\nimport torch\n```\n{1}```\n{0}```\n```\n$ torch-mlir-opt x\n```\n",
    "error-first": "{1}{0}",
    "log": "{2}{3}{0}\n{1}{3}{0}Traceback (most recent call last):\n  File x\nerror: failed\n",
    "log-in-fence": "# Log\n```console\n$ compile\n{3}{0}{2}```\n",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)
def test_only_the_ir_changes(setting, newline):
    def embedded(ir):
        return setting.format(ir, ERROR, WARNING, DUMP).replace("\n", newline)

    assert str(shapeinfer.refine(shapeinfer.parse(embedded(CLEAN)))) == embedded(REFINED)


def test_a_refined_log_does_not_start_with_a_marker():
    """There `--split-input-file` would misread it."""
    assert str(shapeinfer.refine(shapeinfer.parse(DUMP + CLEAN))) == "\n" + DUMP + REFINED
    assert str(shapeinfer.refine(shapeinfer.parse(DUMP + REFINED))) == DUMP + REFINED


def test_line_numbers_are_those_of_the_users_file():
    with pytest.raises(shapeinfer.InputError, match=r"report\.md:5:"):
        shapeinfer.parse("Hello\n\n```\n" + CLEAN.replace("int 0", "int x") + "```", "report.md")


def test_a_report_without_ir_is_refused():
    with pytest.raises(shapeinfer.InputError, match="no MLIR module or function"):
        shapeinfer.parse("It fails:\n```python\nimport torch\n```\n")
