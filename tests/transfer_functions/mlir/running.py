"""Compiles programs of the upstream dialects with MLIR's own passes, and runs them."""

import re
import shutil
from pathlib import Path

import numpy as np

import shapeinfer
from shapeinfer import ir
from shapeinfer.frontends.mlir.types import spell

_TOSA = """tosa-to-linalg-named, tosa-to-linalg, tosa-to-tensor,
    tosa-to-arith{include-apply-rescale}, tosa-to-scf"""
_PASSES = f"""
    func.func({_TOSA}, convert-shape-constraints, shape-to-shape-lowering), convert-shape-to-std,
    func.func(remove-shape-constraints), convert-elementwise-to-linalg,
    one-shot-bufferize{{bufferize-function-boundaries allow-return-allocs-from-loops}},
    convert-linalg-to-loops, scf-forall-to-for, expand-strided-metadata, lower-affine,
    arith-expand, convert-scf-to-cf, convert-math-to-funcs, convert-math-to-llvm,
    convert-math-to-libm, finalize-memref-to-llvm, convert-to-llvm, reconcile-unrealized-casts"""
_PRINTERS = {"f32": "F32", "f64": "F64", "i32": "I32", "i64": "I64", "index": "Ind"}
_READ = '{bufferization.access = "read"}'
_PRINTED = re.compile(r"sizes = \[(.*?)\].*?data = \s*(.*?)(?=Unranked|\Z)", re.S)


def _literal(value):
    """Floats go as their bits, so that none is rounded on the way."""
    if value.ndim:
        return f"[{', '.join(map(_literal, value))}]"
    if value.dtype.kind == "f":
        return f"0x{int(value.view(f'u{value.itemsize}')):X}"
    return str(value.item()).lower()


def _element(type):
    return type.text if isinstance(type, ir.ScalarType) else spell(type.with_shape(()))[7:-1]


def _argument(name, type, value):
    value = np.asarray(value, type.dtype.numpy_name)
    if isinstance(type, ir.ScalarType):
        return [
            f"{name} = arith.constant {_literal(value)}" + f" : {type.text}" * (value.dtype != bool)
        ]
    static = spell(type.with_shape(value.shape))
    return [
        f"{name}.0 = arith.constant dense<{_literal(value) if value.size else ''}> : {static}",
        f"{name} = tensor.cast {name}.0 : {static} to {spell(type)}",
    ]


def _printing(name, type):
    lines, element = [], _element(type)
    if isinstance(type, ir.ScalarType):
        type = ir.TensorType(ir.BUILTIN, (), type.dtype)
        lines.append(f"{name}.t = tensor.from_elements {name} : {spell(type)}")
        name += ".t"
    source = spell(type)
    if element not in _PRINTERS:
        wide, op = ("f64", "extf") if "f" in element else ("i64", "extui")
        target = source.removesuffix(f"{element}>") + f"{wide}>"
        lines.append(f"{name}.w = arith.{op} {name} : {source} to {target}")
        name, source, element = f"{name}.w", target, wide
    any_shape = f"tensor<*x{element}>"
    if source != any_shape:
        lines.append(f"{name}.u = tensor.cast {name} : {source} to {any_shape}")
        name += ".u"
    return [*lines, f"func.call @printMemref{_PRINTERS[element]}({name}) : ({any_shape}) -> ()"]


def _driver(function, runs):
    types, results = [arg.type for arg in function.args], function.result_types
    signature = spell(ir.FunctionType(ir.BUILTIN, tuple(types), tuple(results)))
    lines = []
    for run, values in enumerate(runs):
        args = [f"%a{run}.{at}" for at in range(len(types))]
        names = [f"%r{run}.{at}" for at in range(len(results))]
        lines += [
            line for each in zip(args, types, values, strict=True) for line in _argument(*each)
        ]
        lines.append(f"{', '.join(names)} = func.call @main({', '.join(args)}) : {signature}")
        lines += [line for each in zip(names, results) for line in _printing(*each)]
    declared = (
        f"func.func private @printMemref{n}(tensor<*x{e}> {_READ})" for e, n in _PRINTERS.items()
    )
    return "\n".join(["", *declared, "func.func @drive() {", *lines, "return", "}"])


def _array(sizes, data):
    """Of an empty tensor, some number is printed all the same."""
    shape = [int(size) for size in re.findall(r"\d+", sizes)]
    words = re.findall(r"[-+.\w]+", data) if all(shape) else []
    numbers = [int(word) if re.fullmatch(r"-?\d+", word) else float(word) for word in words]
    return np.array(numbers).reshape(shape)


def outputs(compiler, text, *runs):
    """For each list of arguments, the results of `@main`, which stands in no `module`."""
    function = shapeinfer.parse(text).function("main")
    pipeline = f"--pass-pipeline=builtin.module({' '.join(_PASSES.split())})"
    lowered = compiler("mlir-opt-22", pipeline, input=text + _driver(function, runs))
    assert lowered.returncode == 0, f"{lowered.stderr}\n{text}"
    folder = Path(shutil.which("mlir-opt-22")).resolve().parents[1] / "lib"
    libraries = [next(folder.glob(f"libmlir_{c}runner_utils.so*")) for c in ("", "c_")]
    options = [
        "-e",
        "drive",
        "--entry-point-result=void",
        *(f"--shared-libs={x}" for x in libraries),
    ]
    done = compiler("mlir-runner-22", *options, input=lowered.stdout)
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\n{text}"
    arrays = [_array(*found) for found in _PRINTED.findall(done.stdout)]
    count = len(function.result_types)
    assert len(arrays) == count * len(runs)
    return [arrays[at : at + count] for at in range(0, len(arrays), count)]


def refined(compiler, text, *, verifier="mlir-opt-22", **options):
    """The refined text, which must verify and be unchanged by a second run."""
    program = shapeinfer.parse(text)
    said = shapeinfer.infer(program).diagnostics
    assert not [each.message for each in said if each.kind != "limit"]
    once = str(shapeinfer.refine(program, **options))
    verified = compiler(verifier, input=once)
    assert verified.returncode == 0, f"{verified.stderr}\n{once}"
    # After a limit, the types that the first run has written may take the second further.
    assert said or str(shapeinfer.refine(shapeinfer.parse(once), **options)) == once
    return once


def refined_alike(compiler, text, *runs, **options):
    """As `refined`, and `@main` must give the same numbers as before for each list of arguments."""
    after = refined(compiler, text, **options)
    np.testing.assert_equal(outputs(compiler, after, *runs), outputs(compiler, text, *runs), after)
    return after
