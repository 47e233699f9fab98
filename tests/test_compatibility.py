"""What docs/compatibility.md promises. A release may add to these lists, but never take away."""

import inspect
import json
import re
from pathlib import Path

import pytest

import shapeinfer
from shapeinfer import dialects, protobuf, rules, syntax, testing
from shapeinfer.diagnostics.kinds import KINDS
from tests.command import CONFLICT, CUSTOM_OP, run
from tests.sketch import sketch

FROZEN_RULES = Path(__file__).with_name("frozen_rules.py")
DOCS = Path(__file__).parents[1] / "docs"

NAMES = {
    shapeinfer: "ConflictError Constraint Error Facts Finding InputError Program Registry Remark "
    "Summary ValueInfo check infer load parse refine summary",
    rules: "Abstract Context DType Dim FoldContext Op Ranked Scalar Shape Tensor TensorType Value "
    "contract dims dtypes fold rule NONE Constant Items Maybe Ratio Span Survey Tuple Unknown",
    dialects: "Dialect LazyModule Retyper Rewriter Route Rule ir",
    protobuf: "DTYPES FAMILY respelled schemas",
    syntax: "CALL FUNCTION GENERIC OPAQUE TERMINATOR Argument Format ParseError Parser Parts "
    "Syntax always element_type float_from_bits formats like_operand pieces quote read_mixed "
    "read_options read_signature spell spell_attribute spell_dtype spell_float spell_results "
    "spell_shaped spell_symbol token write_mixed attribute_from",
    testing: "arrays check_call infer_op shapes size tensor",
}

# Before the `;`, the parameters by position, with `=` on those that have a default. Then keywords.
OPTIONS = "inputs assume ignore_declared budget registry values freeze_defaults until deny"
PARAMETERS = {
    shapeinfer.load: "source",
    shapeinfer.parse: "text name=",
    shapeinfer.infer: f"program; {OPTIONS}",
    shapeinfer.refine: f"program; {OPTIONS} fold keep_signatures bind_symbols verify",
    shapeinfer.check: f"program contract=; {OPTIONS} profile",
    shapeinfer.summary: f"program function=; {OPTIONS}",
    shapeinfer.Summary.to_json: "",
    shapeinfer.Program.save: "path",
    shapeinfer.Program.graph: "function=",
    shapeinfer.Program.to_model: "",
    shapeinfer.Facts.function: "name",
    shapeinfer.Facts.explain: "name",
    shapeinfer.Facts.to_json: "",
    shapeinfer.Remark.to_json: "",
    shapeinfer.Registry: "; installed",
    shapeinfer.Registry.load: "source",
    shapeinfer.Registry.collecting: "",
    rules.rule: "names; since dtype_from rank_from views may_return writes effects",
    rules.fold: "names; since",
    rules.contract: "name; extends",
    rules.Tensor: "shape= dtype=",
    rules.Tensor.with_shape: "shape",
    rules.Tensor.with_dtype: "dtype",
    rules.Tensor.computed: "function operands",
    rules.Context.proves: "flag",
    rules.Context.provided: "flag reason",
    rules.Context.provided_filled: "flag reason",
    rules.Context.data_dependent: "low= high=",
    rules.Context.require: "flag what",
    rules.Context.require_equal: "a b what",
    rules.Context.require_at_least: "dim least what",
    rules.Context.require_at_most: "dim most what",
    rules.Context.require_divisible: "dim divisor what",
    rules.Context.require_same_shape: "a b what",
    rules.Context.require_same_dtype: "dtypes what",
    rules.Context.normalize_axis: "axis rank",
    rules.Context.fail: "message",
    rules.Context.may_fail: "",
    rules.Context.give_up: "reason kind=",
    rules.dims.minimum: "a b",
    rules.dims.maximum: "a b",
    rules.dims.ceil_div: "a b",
    rules.dims.product: "dims",
    rules.dims.equals: "a b",
    rules.dims.differs: "a b",
    rules.dims.at_least: "a b",
    rules.dims.less: "a b",
    rules.dims.all_of: "flags",
    rules.dims.any_of: "flags",
    rules.dims.select: "flag yes no",
    testing.tensor: "text elements=",
    testing.size: "text",
    testing.infer_op: "name operands; results version registry",
    testing.check_call: "data name reference operands; exact refused version registry",
    testing.shapes: "min_rank= max_rank=",
    testing.arrays: "shape= dtype=",
}

SHARED_FLAGS = """--input --assume --ignore-declared --rules --budget -j --jobs --timeout
    --value --freeze-defaults --until --deny"""
FLAGS = {
    "refine": "-o --output --no-fold --keep-signatures --bind-symbols --verify",
    "infer": "--format text json html",
    "check": "--contract --profile --format text json sarif",
    "summary": "--function --format text json",
    "explain": "--function",
    "coverage": "--format text json markdown",
}
STABLE_KINDS = """conflict missing-transfer-function unknown-operand untyped-argument dynamic-input
    disagreement data-dependent mutation external-function unreachable limit contract unrefined
    stale-type missing-data internal-error syntax input dead-branch conditional renamed-data
    unloadable verified mismatch unread pinned-size profile"""
STEP = "message op line column node source"
DIAGNOSTIC = f"{STEP} severity kind cause effects affected notes help"

PROGRAM = sketch("""func.func @main(%x: T<[?,6],f32>) -> (T, T) {
    %four = torch.constant.int 4
    %one = torch.constant.float 1.0
    %block = torch.prim.ListConstruct %four : (Int) -> Ints
    %same = torch.operator "torch.frozen.scale"(%x, %one) : (T<[?,6],f32>, !torch.float) -> T
    %top:2 = torch.operator "torch.frozen.top"(%same, %four) : (T, Int) -> (T, T)
    %blocks = torch.operator "torch.frozen.blocks"(%x, %block) : (T<[?,6],f32>, Ints) -> T
    torch.operator "torch.frozen.log"(%blocks) : (T) -> ()
    return %top#1, %blocks : T, T
}""")


def lacking(words, present):
    return [word for word in words.split() if word not in present]


def with_frozen_rules(*words):
    return run(*words, "-", "--rules", FROZEN_RULES, stdin=PROGRAM.encode())


@pytest.mark.parametrize("module", NAMES, ids=lambda module: module.__name__)
def test_names(module):
    assert sorted(module.__all__) == sorted(NAMES[module].split())
    assert all(hasattr(module, name) for name in module.__all__)


@pytest.mark.parametrize("function", PARAMETERS, ids=lambda function: function.__qualname__)
def test_parameters(function):
    positional, _, keywords = PARAMETERS[function].partition(";")
    parameters = inspect.signature(function).parameters.values()
    now = [p.name + "=" * (p.default is not p.empty) for p in parameters if p.name != "self"]
    kept, added = now[: len(positional.split())], now[len(positional.split()) :]
    assert all(new in (old, f"{old}=") for old, new in zip(positional.split(), kept, strict=True))
    assert lacking(keywords, [name.removesuffix("=") for name in added]) == []
    starred = {p.name for p in parameters if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    assert all(name.endswith("=") or name in starred for name in added)


def test_attributes():
    program, registry = shapeinfer.parse(PROGRAM), shapeinfer.Registry().load(FROZEN_RULES)
    facts = shapeinfer.infer(program, registry=registry)
    [value] = (node for node in program.graph() if node.name == "%same")
    with pytest.raises(shapeinfer.ConflictError) as raised:
        shapeinfer.refine(shapeinfer.load(CONFLICT))
    [finding] = raised.value.diagnostics
    for each, attributes in [
        (program, "name format"),
        (facts, "diagnostics constraints provided assumptions definitions"),
        (facts["%x"], "dtype shape text"),
        (facts.constraints[0], f"{STEP} condition conditional"),
        (finding, f"{DIAGNOSTIC} file"),
        (finding.cause[0], STEP),
        (value, "name type op"),
        (value.op, "name operands results attrs"),
        (value.type, "dtype shape is_static mutable"),
        (testing.tensor("f32[2]"), "shape rank dtype numel elements"),
        (rules.dtypes.FLOAT32, "name bits is_float is_integer"),
        (rules.dtypes, "BOOL INT8 INT16 INT32 INT64 UINT8 FLOAT16 BFLOAT16 FLOAT32 FLOAT64"),
        (rules.FoldContext, "operands result"),
    ]:
        assert lacking(attributes, dir(each)) == []


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    offered = re.findall(r"[\w-]+", run(command, "--help").out)
    assert lacking(f"{SHARED_FLAGS} {FLAGS[command]}", offered) == []


def test_exit_codes():
    assert [run("infer", file).status for file in (CUSTOM_OP, CONFLICT, "gone.mlir")] == [0, 1, 2]


def test_kinds():
    assert lacking(STABLE_KINDS, KINDS) == []


def test_json_keys():
    [inferred] = with_frozen_rules("infer", "--format", "json").reports()
    values = inferred["functions"]["main"]["values"]
    conflict, missing = run("check", "--format", "json", CONFLICT, CUSTOM_OP).reports()
    [coverage] = run("coverage", "--format", "json", CUSTOM_OP).reports()
    sarif = json.loads(run("check", "--format", "sarif", CONFLICT).out)["runs"][0]
    for each, keys in [
        (inferred, "file functions constraints provided assumptions definitions diagnostics"),
        (values["%x"], "dtype shape"),
        (values["%four"], "dtype shape value"),
        (inferred["constraints"][0], f"{STEP} condition conditional"),
        (conflict, "file diagnostics"),
        (conflict["diagnostics"][0], DIAGNOSTIC),
        (conflict["diagnostics"][0]["cause"][0], STEP),
        (missing["diagnostics"][0]["effects"][0], STEP),
        (coverage, "files missing"),
        (coverage["missing"][0], "op values uses files operands stub"),
        (coverage["missing"][0]["operands"][0], "types uses"),
        (run("coverage", "--format", "json").reports()[0], "supported"),
        (sarif["results"][0], "ruleId level message locations relatedLocations properties"),
        (sarif["results"][0]["properties"], "op affected"),
        (sarif["invocations"][0], "executionSuccessful"),
    ]:
        assert lacking(keys, each) == []


def test_the_rules_of_the_first_release():
    inferred = with_frozen_rules("infer", "--format", "json", "--input", "x=[10,6]")
    [report] = inferred.reports()
    values = report["functions"]["main"]["values"]
    assert (values["%top#1"]["dtype"], values["%top#1"]["shape"]) == ("int64", [10, 4])
    assert (values["%blocks"]["shape"], report["diagnostics"]) == ([15, 4], [])

    refined = with_frozen_rules("refine").out
    assert ("frozen.scale" in refined, "frozen.log" in refined) == (False, True)

    [report] = with_frozen_rules("check", "--format", "json", "--contract", "frozen").reports()
    refused = [each["op"] for each in report["diagnostics"] if each["kind"] == "contract"]
    assert refused == ["torch.frozen.top", "torch.frozen.log"]


def test_the_manual_names_all_that_is_kept():
    pages = ("commands", "library", "diagnostics", "rules", "dialects")
    written = set(re.findall(r"[\w-]+", " ".join((DOCS / f"{p}.md").read_text() for p in pages)))
    functions = (function.__name__ for function in PARAMETERS)
    kept = [*NAMES.values(), *functions, *FLAGS.values(), SHARED_FLAGS, *KINDS, DIAGNOSTIC]
    assert lacking(" ".join(kept), written) == []
