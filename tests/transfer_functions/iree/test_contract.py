"""The contract `iree` accepts a program just if `iree-compile` does."""

import pytest

import shapeinfer

VALUE, MUTABLE = "!torch.vtensor<[?,4],f32>", "!torch.tensor<[?,4],f32>"
READ = f"%v = torch.copy.to_vtensor %m : {VALUE}"
WRITE = f"torch.overwrite.tensor.contents %y overwrites %m : {VALUE}, {MUTABLE}"
RETURN = f"return %y : {VALUE}"
ONNX = " attributes {torch.onnx_meta.opset_version = 17 : si64}"


def main(*lines, args="", result=VALUE, attributes=""):
    head = f"func.func @main(%m: {MUTABLE}, %x: {VALUE}{args}) -> {result}{attributes} {{"
    return "\n".join([head, f"%y = torch.aten.relu %x : {VALUE} -> {VALUE}", *lines, "}"])


def operator(name):
    return f'%r = torch.operator "{name}"(%x) : ({VALUE}) -> {VALUE}\nreturn %r : {VALUE}'


@pytest.mark.parametrize(
    "text",
    [
        main(READ, WRITE, RETURN),
        main(WRITE, RETURN),
        main(WRITE, READ, f"return %v : {VALUE}"),
        main(READ, WRITE, WRITE, RETURN),
        main(f"return %m : {MUTABLE}", result=MUTABLE),
        main(f"%r = torch.aten.relu_ %m : {MUTABLE} -> {MUTABLE}", RETURN),
        main(RETURN, args=", %n: !torch.int"),
        main(RETURN, args=", %s: !torch.str"),
        main(RETURN, args=", %l: !torch.list<int>"),
        main(operator("onnx.Relu"), attributes=ONNX),
        main(operator("torch.a.b")),
    ],
)
def test_the_verdict_is_the_compilers(compiler, text):
    found = shapeinfer.check(shapeinfer.parse(text), contract="iree")
    done = compiler("iree-compile", "--compile-to=input", "-", input=text)
    refused = any(each.severity == "error" or each.kind == "unrefined" for each in found)
    assert refused == ("error" in done.stderr), done.stderr


def test_torch_mlirs_own_backends_refuse_a_written_argument():
    assert shapeinfer.check(shapeinfer.parse(main(READ, WRITE, RETURN)))
    assert not shapeinfer.check(shapeinfer.parse(main(READ, WRITE, RETURN)), contract="iree")


def test_it_is_the_default_for_a_dump_and_knows_the_dialects():
    text = 'util.func @f(%x: !hal.buffer_view) {\n"acme.log"() : () -> ()\nutil.return\n}'
    said = "\n".join(map(str, shapeinfer.check(shapeinfer.parse(text))))
    assert "the contract `iree` refuses an op of the dialect `acme`" in said
