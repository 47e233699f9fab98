"""What is read once, or shared, is what reading each line by itself gives."""

import pickle
import random
import re
from contextlib import contextmanager

import pytest

import shapeinfer
from shapeinfer import ir
from shapeinfer.frontends.mlir import attributes, dense, locations, repeats, scanner, sharing
from shapeinfer.frontends.mlir.reader import Reader

F, G, T = "tensor<?xf32>", "tensor<4xf32>", "!torch.vtensor"
# Each with the type of its result. `$f`, `$g`, `$t` and `$i` are values of F, G, T and index.
LINES = [
    (f"stablehlo.add $f, $f : {F}", F),
    (f"stablehlo.concatenate $f, $g, dim = 0 : ({F}, {G}) -> {F}", F),
    (f"stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : {G}", G),
    (f"stablehlo.constant dense<0.0> : {G}", G),
    (f"stablehlo.constant dense<-0.0> : {G}", G),
    (f"stablehlo.reduce($f init: $g) applies stablehlo.add across dimensions = [0]"
     f" : ({F}, {G}) -> {F}", F),
    (f'"acme.op"($f, $g) <{{a = 1, b = [1, 2]}}> {{c = #map}} : ({F}, {G}) -> {F}', F),
    (f'"acme.op"($f, $g) <{{a = true, b = [1.0, 2]}}> {{c = "$f"}} : ({F}, {G}) -> {F}', F),
    (f'"acme.op"($f) {{a = 0.0, b = array<i64: 1, -2>, c = {{d = @f}}}} : ({F}) -> {F}', F),
    (f'"acme.op"($f) {{a = -0.0, b = array<i64:1 ,-2>, c = {{d = @f}}}} : ({F}) -> {F}', F),
    (f"acme.custom $f with [$i, $i] {{a = 1}} -> {F}", F),
    (f"acme.typed $f : {F}, {G}", G),
    ("acme.untyped $f", F),
    (f"tensor.extract_slice $f[$i] [$i] [1] : {F} to {F}", F),
    (f"tensor.dim $f, $i : {F}", "index"),
    (f"dim $f, $i : {F}", "index"),
    (f"linalg.add ins($f, $f : {F}, {F}) outs($f : {F}) -> {F}", F),
    ("affine.apply #map($i)", "index"),
    ("affine.linearize_index [$i, $i] by ($i, 4) : index", "index"),
    ("arith.constant 4 : index", "index"),
    (f"flow.dispatch @a::@b[$i]($f, $f) : ({F}{{$i}}, {F}{{$i}}) -> {F}{{$i}}", F),
    (f"torch.aten.mul.Tensor $t, $t : {T}, {T} -> {T}", T),
    (f'torch.operator "onnx.Elu"($t) {{torch.onnx.alpha = 1.0 : f32}} : ({T}) -> {T}', T),
    (f'"onnx.Relu"($f) {{onnx_node_name = "relu"}} : ({F}) -> {F}', F),
]  # fmt: skip
TRAILERS = [
    "", "", " loc(#a)", " loc(#long)", ' loc("a.py":1:2)', ' loc("%x"("b)":1:2))',
    " loc(fused[#a, #long])", ' loc(fused<"x">[#a])', " // loc(#a)", " // %f",
]  # fmt: skip


def drawn(seed):
    """Functions whose few kinds of line come many times. An alias changes between them."""
    draw, lines = random.Random(seed), ['#a = loc("a.py":1:2)']
    kinds, trailers = draw.sample(LINES, 4), draw.sample(TRAILERS, 2)
    for function in range(2):
        values = {F: ["%f"], G: ["%g"], T: ["%t"], "index": ["%i"]}

        def pick(found, values=values):
            return draw.choice(list(values.values())["fgti".index(found[1])][-3:])

        lines.append(f"#map = affine_map<(d0) -> (d0 + {function})>")
        lines.append(f"func.func @f{function}(%f: {F}, %g: {G}, %t: {T}, %i: index) {{")
        for number in range(15):
            (text, type), indent = draw.choice(kinds), draw.choice(["  ", "  ", "\t"])
            text = re.sub(r"\$(\w)", pick, text)
            lines.append(f"{indent}%{number} = {text}{draw.choice(trailers)}")
            values[type].append(f"%{number}")
        lines += ["  func.return", "}"]
    return draw.choice(["\n", "\r\n"]).join([*lines, "#long = loc(callsite(#a at #a))", ""])


def ops_of(program):
    return [op for module in program.modules for op in module.walk()]


def plain(value):
    if isinstance(value, ir.Literal):
        return value.type, repr(value.load())
    if isinstance(value, dict):
        return [(key, plain(each)) for key, each in value.items()]
    return [plain(each) for each in value] if isinstance(value, list) else repr(value)


def everything(program):
    """All that is known of each op, and then the text if every other one had new names."""
    ops = ops_of(program)
    known = [
        (
            (op.name, op.start, op.end, op.label, op.version, op.written_as, op.unread, op.edited),
            [(v.name, v.type, v.trust, v.op and v.op.start) for v in op.operands + op.results],
            plain(op.attrs),
            program.written_location(op),
        )
        for op in ops
    ]
    before = str(program)
    for op in ops:
        op.edited |= bool(op.operands)
        for result in op.results:
            result.name += "_new"
    return known, before, str(program)


@contextmanager
def nothing_shared():
    never = re.compile("(?!)")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(repeats, "LINE", never)
        patch.setattr(locations, "ALIASES", never)
        patch.setattr(attributes, "_PLAIN_ITEM", never)
        patch.setattr(scanner, "_balanced", lambda depth: re.compile(""))
        patch.setattr(sharing.Pool, "first", lambda self, key, value: value)
        yield


@pytest.mark.parametrize("seed", range(80))
def test_sharing_and_copying_change_nothing(seed):
    text = drawn(seed)
    with nothing_shared():
        expected = everything(shapeinfer.parse(text))
    program = shapeinfer.parse(text)
    if not any(op.edited for op in ops_of(program)):  # an old spelling is copied as the new one
        assert everything(program.copy()) == expected
    assert everything(program) == expected


def test_lists_are_read_alike_item_by_item():
    def read(text):
        parser = attributes.AttributeParser(text, 0, len(text), None)
        try:
            return repr(parser.whole_attribute()), parser.pos
        except scanner.ParseError as error:
            return error.message, error.offset

    items = ["1", "-07", "1.", "-0.0", "2.5e-3", "1e3", "0x10", "true", ""]
    items += ['""', r'"\22"', '"a, b"']
    draw, types, texts = random.Random(0), ["", "", "", " : i32", " : f32", " : si64", " : f"], []
    for _ in range(3_000):
        listed = [draw.choice(items) + draw.choice(types) for _ in range(draw.randrange(4))]
        form = draw.choice(["[{}]", "array<i64: {}>", "[{}, "])
        texts.append(form.format(draw.choice([", ", ",", " , "]).join(listed)))
    with nothing_shared():
        expected = list(map(read, texts))
    assert list(map(read, texts)) == expected


@pytest.mark.parametrize("long", [0, 1_000])
def test_brackets_are_skipped_alike_one_by_one(monkeypatch, long):
    monkeypatch.setattr(scanner, "_LONG", long)

    def skipped(text):
        try:
            return scanner.Scanner(text).skip_brackets()
        except scanner.ParseError as error:
            return error.message, error.offset

    draw, words = (
        random.Random(0),
        [*'()[]{}<>-="/\\\n a', "->", "//", '"a)"', "<a>", "(a)", "[{}]"],
    )
    texts = [draw.choice("(<[{") + "".join(draw.choices(words, k=9)) + ")>]" for _ in range(20_000)]
    with nothing_shared():
        expected = list(map(skipped, texts))
    assert list(map(skipped, texts)) == expected


def function_of(*lines):
    body = "".join(f"  %{number} = {line}\n" for number, line in enumerate(lines))
    return f"func.func @main(%f: {F}, %g: {G}, %t: {T}, %i: index) {{\n{body}  func.return\n}}"


@pytest.mark.parametrize("line", [text for text, _ in LINES if '"$f"' not in text])
def test_a_line_is_parsed_once_in_any_syntax(monkeypatch, line):
    calls, read = [], Reader._op
    monkeypatch.setattr(Reader, "_op", lambda *args: (calls.append(args), read(*args)))
    shapeinfer.parse(function_of(*[line.replace("$", "%")] * 20))
    assert len(calls) <= 5 or line.startswith("flow.dispatch")  # which keeps names in its text


def test_equal_attributes_and_types_are_one_object_across_functions_and_forms():
    custom = f"stablehlo.transpose %f, dims = [0] : ({F}) -> {F}"
    generic = (
        f'"stablehlo.transpose"(%f) {{permutation = array<i64: 0>}} : ({F}) -> tensor<? x f32>'
    )
    text = function_of(custom) + "\n" + function_of(generic).replace("main", "other")
    first, second = (op for op in ops_of(shapeinfer.parse(text)) if op.results)
    assert first.attrs is second.attrs
    assert first.results[0].type is second.results[0].type


def test_what_is_shared_cannot_be_changed_in_place():
    line = f'"acme.op"(%f) {{a = 1}} : ({F}) -> {F}'
    first, second, _ = shapeinfer.parse(function_of(line, line)).function().body.blocks[0].ops
    with pytest.raises(TypeError, match="share"):
        first.attrs["a"] = 2
    with pytest.raises(TypeError, match="share"):
        first.source.name = "acme.other"
    first.attrs |= {"a": 2}
    assert (first.attrs, second.attrs) == ({"a": 2}, {"a": 1})
    assert pickle.loads(pickle.dumps(second.attrs)) == {"a": 1}


def test_one_of_two_equal_lines_can_be_rewritten_alone():
    line = f"tensor.extract_slice %f[0] [%i] [1] : {F} to {F}"
    text = function_of("arith.constant 4 : index", line, line.replace("%i", "%0"), line)
    text = text.replace("  func.return", f'  "acme.use"(%1, %2, %3) : ({F}, {F}, {F}) -> ()')
    refined = str(shapeinfer.refine(shapeinfer.parse(text)))
    assert (refined.count(line), refined.count("%f[0] [4] [1]")) == (2, 1)


def test_equal_weights_count_each():
    line = f"stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : {G}"
    one, many = (shapeinfer.summary(shapeinfer.parse(function_of(*[line] * n))) for n in (1, 5))
    assert many.weight_bytes == 5 * one.weight_bytes == 80


LINKED = """util.global private @n = 4 : index
func.func @main(%x: tensor<?xf32>, %c: i1) -> index {
  cf.br ^later
^earlier:
  return %n : index
^later:
  %n = util.global.load @n : index
  cf.br ^earlier
}
"""


def test_a_copy_is_not_read_again_and_has_no_op_or_value_of_the_original(monkeypatch):
    program = shapeinfer.parse(LINKED)
    monkeypatch.setattr(Reader, "top_level", None)
    made = program.copy()

    def parts(each):
        return {
            part
            for op in ops_of(each)
            for part in (op, op.parent, *op.operands, *op.results, *op.successors)
        }

    assert not parts(made) & parts(program)
    assert everything(made) == everything(program)


def test_the_copy_of_a_changed_program_has_the_positions_of_its_new_text():
    text = function_of(f"tensor.dim %g, %i : {G}", f'"acme.op"(%f) : ({F}) -> {F}')
    program = shapeinfer.parse(text)
    del program.function().body.blocks[0].ops[0]
    made = program.copy()
    assert made.locate(made.function().body.blocks[0].ops[0]).line == 2


def test_names_with_other_letters_are_told_apart():
    lines = [f"stablehlo.abs {name} : {F}" for name in ("%f", "%fé", "%0", "%fé", "%é", "%0")]
    text = function_of(*lines).replace("%i: index", f"%fé: {F}, %é: {F}")
    with nothing_shared():
        expected = everything(shapeinfer.parse(text))
    assert everything(shapeinfer.parse(text)) == expected


@pytest.mark.parametrize("shape", ["", "1x", "4x", "2x2x", "1x4x1x"])
@pytest.mark.parametrize("items", ["[1, 0, 1, 1]", "1", "255", "[-1, 0, 7, 7]"])
@pytest.mark.parametrize("element", ["i1", "i8", "ui8", "index"])
def test_integers_are_spelled_alike_with_and_without_numpy(shape, items, element):
    literal = attributes.attribute_from(f"dense<{items}> : tensor<{shape}{element}>")
    if (listed := dense.spell_few_integers(literal)) is not None:
        assert listed == dense.spell_elements(literal.load(), literal.type.dtype)
    else:
        assert items != "1"
