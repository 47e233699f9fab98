"""Ops that meet the contract, and that a backend refuses all the same."""

import shapeinfer
from shapeinfer.diagnostics import status_of

T = "!torch.vtensor<[2],f32>"


def program(*names):
    ops = (
        f'%{n + 1} = torch.operator "{name}"(%{n}) : ({T}) -> {T}' for n, name in enumerate(names)
    )
    body = "\n".join(ops)
    return f"func.func @main(%0: {T}) -> {T} {{\n{body}\nreturn %{len(names)} : {T}\n}}"


def test_operators_that_are_left_get_one_warning(compiler):
    text = program("torch.aten.special_i1", "onnx.Relu")
    [warning] = found = shapeinfer.check(shapeinfer.parse(text))
    assert (warning.kind, warning.line, warning.affected, status_of(found)) == ("contract", 2, 2, 0)
    assert "`torch.operator`" in warning.message and "`onnx.Relu`" in warning.notes[0]
    backend = "--torch-backend-to-linalg-on-tensors-backend-pipeline"
    assert "torch.operator" in compiler("torch-mlir-opt", backend, input=text).stderr


def test_another_contract_says_nothing_of_them():
    assert shapeinfer.check(shapeinfer.parse(program("onnx.Relu")), contract="static") == []


def test_nor_is_one_that_refining_removes_warned_of():
    text = program("onnx.Identity").replace(f"-> {T}", "-> !torch.vtensor")
    text = text.replace(f"%1 : {T}", "%1 : !torch.vtensor")
    assert [each.kind for each in shapeinfer.check(shapeinfer.parse(text))] == ["unrefined"]
