"""Each op's meaning, against what the compiled op computes."""

from itertools import count, product

import pytest

from tests.transfer_functions.mlir.running import outputs, refined
from tests.transfer_functions.mlir.shorthand import main

INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
NAN, INFINITY = "0x7FC00000", "0x7F800000"


def cases(prefix, names, form, result, *operands):
    """For each op, and each choice of operands: its text, its result types, and those operands."""
    return [
        (f"{prefix}{name} {form}", result, values)
        for name in names.split()
        for values in product(*operands)
    ]


def of(type, *numbers):
    return [f"{number} : {type}" if type != "i1" else number for number in numbers]


def integers(type):
    edge = 2 ** (int(type[1:]) - 1)
    values, divisors = of(type, -edge, -7, 0, edge - 1), of(type, -2, 3)
    pair, one, halves = f"%0, %1 : {type}", f"%0 : {type}", f"{type}, {type}"
    comparisons = " ".join(f"{each}," for each in INTEGER_PREDICATES.split())
    return [
        *cases("arith.", "addi subi muli andi ori xori maxsi minsi maxui minui divsi divui remsi "
               "remui floordivsi ceildivsi ceildivui", pair, type, values, divisors),
        *cases("arith.", "shli shrsi shrui", pair, type, values, of(type, 0, 3)),
        *cases("arith.cmpi ", comparisons, pair, "i1", of(type, -2, 3), divisors),
        *cases("arith.", "mulsi_extended mului_extended", pair, halves, values, divisors),
        *cases("arith.", "addui_extended", f"{pair}, i1", f"{type}, i1", values, divisors),
        *cases("math.", "absi ctpop ctlz cttz", one, type, values),
        *cases("math.", "ipowi", pair, type, of(type, -1, 3), of(type, -3, 0, 7)),
        *cases("arith.", "trunci", f"{one} to i3", "i3", values),
        *cases("arith.", "index_cast index_castui", f"{one} to index", "index", values),
        *cases("arith.", "sitofp uitofp", f"{one} to f32", "f32", values),
    ]  # fmt: skip


def bits():
    both = of("i1", "false", "true")
    return [
        *cases("arith.", "addi subi muli andi ori xori maxsi minsi maxui minui",
               "%0, %1 : i1", "i1", both, both),
        *cases("arith.cmpi ", "slt, ult, sge,", "%0, %1 : i1", "i1", both, both),
        *cases("arith.", "extsi extui", "%0 : i1 to i32", "i32", both),
        *cases("arith.", "sitofp uitofp", "%0 : i1 to f32", "f32", both),
        *cases("arith.", "select", "%0, %1, %2 : i32", "i32", both, of("i32", 1), of("i32", 2)),
    ]  # fmt: skip


def indices():
    values, divisors = of("index", -7, 0, 9), of("index", -2, 3)
    map = "affine_map<(a)[b] -> (a floordiv 2 + b, a mod 4, (a - b) ceildiv 3)>(%0)[%1]"
    return [
        *cases("index.", "add sub mul divs rems ceildivs floordivs maxs maxu mins minu and or xor",
               "%0, %1", "index", values, divisors),
        *cases("index.", "shl shrs", "%0, %1", "index", values, of("index", 2)),
        # Of a negative number, these depend on the target's width.
        *cases("index.", "divu remu ceildivu shru", "%0, %1", "index", values[1:], divisors[1:]),
        *cases("index.cmp ", INTEGER_PREDICATES, "(%0, %1)", "i1", of("index", -2, 3), divisors),
        *cases("index.", "casts castu", "%0 : i8 to index", "index", of("i8", -1)),
        *cases("affine.", "min max", map, "index", values, divisors),
        *cases("affine.", "apply", "affine_map<(a) -> (a mod 4 * 3)>(%0)", "index", values),
    ]  # fmt: skip


def floats():
    values, small = of("f32", -2.5, "-0.0", 0.5, 3.5), of("f32", 0.25, 0.75)
    odd, pair, one = of("f32", -2.5, 0.5, INFINITY, NAN), "%0, %1 : f32", "%0 : f32"
    comparisons = " ".join(f"{each}," for each in FLOAT_PREDICATES.split())
    return [
        *cases("arith.", "addf subf mulf divf remf maximumf minimumf", pair, "f32", values, small),
        *cases("arith.", "maxnumf minnumf", pair, "f32", odd, small),
        *cases("arith.cmpf ", comparisons, pair, "i1", odd, of("f32", 0.5)),
        *cases("arith.", "negf", one, "f32", values),
        *cases("math.", "absf ceil floor trunc round roundeven", one, "f32", values),
        *cases("math.", "acos asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log "
               "log10 log1p log2 rsqrt sin sinh sqrt tan tanh", one, "f32", small),
        *cases("math.", "acosh", one, "f32", of("f32", 1.5)),
        *cases("math.", "sincos", one, "f32, f32", small),
        *cases("math.", "atan2 powf copysign", pair, "f32", small, values),
        *cases("math.", "fma", "%0, %1, %2 : f32", "f32", values, small, small),
        *cases("math.", "fpowi", "%0, %1 : f32, i32", "f32", small, of("i32", 0, 1, 2)),
        *cases("math.", "isfinite isinf isnan isnormal", one, "i1", odd),
        *cases("arith.", "fptosi", f"{one} to i32", "i32", values),
        *cases("arith.", "fptoui", f"{one} to i8", "i8", of("f32", 200.5)),
        *cases("arith.", "bitcast", f"{one} to i32", "i32", values),
        *cases("arith.", "extf", f"{one} to f64", "f64", of("f32", 0.1)),
        *cases("arith.", "truncf", "%0 : f64 to f32", "f32", of("f64", 0.1)),
    ]  # fmt: skip


def program(table):
    serial, operands, lines, results = count(), {}, [], {}
    for text, types, values in table:
        for at, value in enumerate(values):
            text = text.replace(f"%{at}", operands.setdefault(value, f"%in{len(operands)}"))
        made = {f"%out{next(serial)}": type for type in types.split(", ")}
        lines.append(f"{', '.join(made)} = {text}")
        results |= made
    defined = [f"{name} = arith.constant {value}" for value, name in operands.items()]
    body = "\n".join([*defined, *lines])
    return main(body, result=", ".join(results.values()), returns=", ".join(results))


TABLES = {
    "i8": integers("i8"),
    "i64": integers("i64"),
    "i1": bits(),
    "index": indices(),
    "f32": floats(),
}


@pytest.mark.parametrize("name", TABLES)
def test_constants_fold_to_what_the_ops_compute(compiler, name):
    before = program(TABLES[name])
    after = refined(compiler, before)
    assert all("arith.constant" in line for line in after.splitlines() if " = " in line)
    (ours,), (theirs,) = outputs(compiler, after, []), outputs(compiler, before, [])
    cases = [(text, values) for text, types, values in TABLES[name] for _ in types.split(",")]
    wrong = [(case, a, b) for case, a, b in zip(cases, ours, theirs) if a != b]
    assert not wrong
