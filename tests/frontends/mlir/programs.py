"""Random MLIR texts, in the many ways in which people and tools lay them out."""

from hypothesis import strategies as st

TYPES = [
    "!torch.vtensor", "!torch.tensor", "!torch.vtensor<*,f32>", "!torch.vtensor<[],si64>",
    "!torch.vtensor<[2,?],unk>", "!torch.tensor<[0,4],complex<f32>>", "!torch.list<vtensor>",
    "!torch.optional<list<int>>", "!torch.tuple<int, float>", "tensor<0x4xf32>", "tensor<*xi1>",
    "tensor<?xindex>", "!acme.token<\"a>b\">", "memref<2x?xf32, strided<[?, 1]>>",
]  # fmt: skip
ATTRIBUTES = [
    "", "", ' {note = "// not a comment {"}', " {a = [1 : i32, -2.5e+00], unit}",
    " {w = dense<[1, 2]> : tensor<2xi64>}", ' {w = dense<"0x01000000"> : tensor<1xi32>}',
    " {m = affine_map<(d0)[s0] -> (d0 + s0)>}", ' {"odd key" = @name, text = "ü\\22"}',
]  # fmt: skip
NAMES = ["%{}", "%v{}", "%c-{}_i8", "%a.b${}"]
GAPS = [" ", " ", " ", "  ", "\t", "\n      ", " // why\n "]
TRAILERS = ["", "", "", " loc(unknown)", ' loc("model.py":3:4)', " // a remark"]


@st.composite
def _ops(draw, values, counter, depth):
    values, lines = list(values), []
    for _ in range(draw(st.integers(0, 5))):
        name = draw(st.sampled_from(NAMES)).format(next(counter))
        used = draw(st.lists(st.sampled_from(values), min_size=1, max_size=2))
        names, types = (", ".join(part) for part in zip(*used))
        result, attrs = draw(st.sampled_from(TYPES)), draw(st.sampled_from(ATTRIBUTES))
        gap, defined = draw(st.sampled_from(GAPS)), [(name, result)]
        match draw(st.integers(0, 6 if depth else 5)):
            case 0:
                text = f"{name} = torch.aten.acme {names}{attrs} :{gap}{types} ->{gap}{result}"
            case 1:
                text = f'{name} = "acme.op"({names}){attrs}{gap}: ({types}) -> {result}'
            case 2:
                text = f'{name} = torch.operator "acme.op"({names}){attrs} : ({types}) -> {result}'
            case 3:
                text = f'{name}:2 = "acme.two"({names}) : ({types}) -> ({result},{gap}i32)'
                defined = [(f"{name}#0", result), (f"{name}#1", "i32")]
            case 4:
                text = f"{name} = acme.custom {used[0][0]} with [1, 2]{attrs} -> {result}"
            case 5:
                text = f"{name} = torch.constant.int {draw(st.integers(-2, 2))}"
                defined = [(name, "!torch.int")]
            case _:
                body = "\n".join(draw(_ops([*values, (f"{name}x", "i32")], counter, depth - 1)))
                text = f'{name} = "acme.nest"() ({{\n^bb0({name}x: i32):\n{body}\n}}) : () -> i32'
                defined = [(name, "i32")]
        lines.append(f"  {text}{draw(st.sampled_from(TRAILERS))}")
        values += defined
    return lines


@st.composite
def texts(draw):
    type = draw(st.sampled_from(TYPES))
    body = draw(_ops([("%arg0", type)], iter(range(10_000)), 2))
    lines = [f"func.func @main(%arg0: {type}) -> {type} {{", *body, f"  return %arg0 : {type}", "}"]
    if draw(st.booleans()):
        lines = ["#map = affine_map<(d0) -> (d0)>", "module {", *lines, "}", ""]
    return "\n".join(lines).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def structure(program):
    """All that the engine sees of a program."""

    def described(values):
        return [(value.name, value.type) for value in values]

    return [
        (op.name, described(op.operands), described(op.results), sorted(op.attrs))
        for module in program.modules
        for op in module.walk()
    ]
