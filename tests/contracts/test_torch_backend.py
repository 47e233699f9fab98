"""`check` accepts just what torch-mlir's own verifier does."""

import re

import pytest

import shapeinfer


@pytest.fixture
def disagreements(compiler):
    """Of programs by name, those on which the two differ. One run of the verifier takes all."""

    def find(texts):
        joined = "\n// -----\n".join(f"// {name}\n{text}" for name, text in texts.items())
        flags = "--split-input-file", "--torch-verify-backend-contract-no-decompositions"
        done = compiler("torch-mlir-opt", *flags, input=joined)
        outputs = re.split(r"^// -----$", done.stdout, flags=re.M)
        assert len(outputs) == len(texts), done.stderr
        theirs = {name: "module" in output for name, output in zip(texts, outputs)}
        return [name for name, text in texts.items() if accepts(text) != theirs[name]], theirs

    return find


def accepts(text):
    found = shapeinfer.check(shapeinfer.parse(text), "torch-backend")
    return not any(each.severity == "error" or each.kind == "unrefined" for each in found)


TYPES = [
    "!torch.vtensor<[2,?],f32>", "!torch.vtensor<[],si64>", "!torch.vtensor<*,f32>",
    "!torch.vtensor<[2],unk>", "!torch.vtensor", "!torch.tensor<[2],f32>", "!torch.int",
    "!torch.float", "!torch.bool", "!torch.none", "!torch.str", "!torch.Device", "!torch.number",
    "!torch.Generator", "!torch.any", "!torch.list<int>", "!torch.list<vtensor>",
    "!torch.list<tensor>", "!torch.list<optional<vtensor>>", "!torch.optional<vtensor>",
    "!torch.optional<number>", "!torch.tuple<int, vtensor<[2],f32>>", "!torch.tuple<vtensor>",
    "!torch.dict<str, int>", "!torch.union<int, float>", "tensor<2xf32>", "i64",
]  # fmt: skip
OPS = [
    'torch.operator "torch.acme.log"() : () -> ()',
    "%0 = arith.constant 1 : i64",
    "%0 = torch.constant.int 1",
]


def test_on_each_kind_of_type_and_op(disagreements):
    texts = {type: f"func.func @f(%x: {type}) {{\n return\n}}" for type in TYPES}
    texts |= {op: f"func.func @f() {{\n{op}\nreturn\n}}" for op in OPS}
    differing, accepted = disagreements(texts)
    assert differing == []
    assert set(accepted.values()) == {True, False}


def test_on_the_recorded_models(suite, disagreements):
    texts = {path.name: path.read_text() for path in suite("torch-typed").glob("*.mlir")}
    assert disagreements(texts)[0] == []


def test_on_the_recorded_programs_that_write_through_views(suite, disagreements):
    programs = {path.name: shapeinfer.load(path) for path in suite("mutation").glob("*.mlir")}
    texts = {name: str(shapeinfer.refine(program)) for name, program in programs.items()}
    differing, accepted = disagreements(texts)
    assert differing == []
    assert all(accepted.values())
