"""Arithmetic that a runtime does otherwise than the integers would."""

import numpy as np
import pytest

import shapeinfer
from tests.frontends.onnx.models import model, refined, runner
from tests.transfer_functions.mlir.running import refined_alike
from tests.transfer_functions.torch.executor import execute, torch

MOST, ODD = 2**63 - 1, 2**53 + 1

# Each with a size of `x` that shows it. `n`, `short` and `real` are that size, as vectors of one.
ON_ONNXRUNTIME = {
    "a = Constant<value_ints=[9007199254740993, 2]>() r = ReduceSum(a)": 1,
    "a = Constant<value=int32[2] {65536, 65537}>() r = ReduceProd(a)": 1,
    "a = Concat<axis=0>(short, short) b = ReduceSum(a) c = Add(short, short) r = Equal(b, c)": 2
    ** 30,
    "k = Constant<value_int=4>() a = Pow(n, k) b = Mul(n, n) c = Mul(b, b) r = Equal(a, c)": 10001,
    "k = Constant<value_ints=[1]>() a = Unsqueeze(x, k)"
    " b = AveragePool<kernel_shape=[2], strides=[2], ceil_mode=1>(a) r = Shape(b)": 2**24 + 3,
    "k = Constant<value_ints=[1]>() end = Sub(n, k) zero = Sub(k, k)"
    " a = Slice(x, zero, end, k) b = Shape<start=1>(a) r = Less(b, n)": 2**31,
    "k = Constant<value_ints=[1]>() a = Slice(x, flat, n, k, flat) r = Shape(a)": 2**31 - 1,
    "a = Mean(real, real, real, real, real, real, real) r = Equal(a, real)": 7,
    "a = Constant<value=float {7}>() b = Mean(a, a, a, a, a, a, a) r = Ceil(b)": 1,
    "a = Constant<value_float=16777215.0>() b = Constant<value_float=16777220.0>()"
    " c = Constant<value_float=1.0>() r = Range(a, b, c)": 1,
}


@pytest.mark.parametrize(("nodes", "size"), ON_ONNXRUNTIME.items())
def test_onnx(nodes, size):
    proto = model(f"""main (float[0,n] x) => (int64[?] y) <int64[1] flat = {{-1}}> {{
        n = Shape<start=1>(x)  short = Cast<to=6>(n)  real = Cast<to=1>(n)
        {nodes}
        wide = Cast<to=7>(r)  y = Reshape(wide, flat) }}""")
    feeds = {"x": np.zeros((0, size), "float32")}
    for options in ({}, {"assume": [f"n <= {size}"]}, {"inputs": {"x": (0, size)}}):
        np.testing.assert_equal(runner(refined(proto, **options))(feeds), runner(proto)(feeds))


def torch_call(name, args, result):
    lines, names, types = [], [], []
    for at, arg in enumerate(args):
        if isinstance(arg, list):
            lines += [f"%a{at}_{i} = torch.constant.int {item}" for i, item in enumerate(arg)]
            items, ints = (
                ", ".join(each)
                for each in zip(*((f"%a{at}_{i}", "!torch.int") for i in range(len(arg))))
            )
            types.append("!torch.list<int>")
            lines.append(f"%a{at} = torch.prim.ListConstruct {items} : ({ints}) -> {types[-1]}")
        else:
            kind = "none" if arg is None else type(arg).__name__
            text = "" if arg is None else f"{arg:.17e}" if kind == "float" else arg
            lines.append(f"%a{at} = torch.constant.{kind} {text}")
            types.append(f"!torch.{kind}")
        names.append(f"%a{at}")
    lines.append(f'%r = "torch.{name}"({", ".join(names)}) : ({", ".join(types)}) -> {result}')
    return "\n".join([f"func.func @main() -> {result} {{", *lines, f"return %r : {result}", "}"])


@pytest.mark.parametrize(
    ("name", "args", "result"),
    [
        ("aten.sum.int", [[2**31, 2**31]], "int"),
        ("aten.Float.int", [2**24 + 1], "float"),
        ("aten.fabs.Scalar", [2**24 + 1], "float"),
        ("aten.neg.Scalar", [2**31 + 1], "int"),
        ("aten.floor.int", [ODD], "int"),
        ("aten.remainder.float", [2.5, 1e17], "float"),
        ("aten.remainder.int", [MOST - 1, MOST], "int"),
        ("aten.sqrt.Scalar", [2], "float"),
        ("aten.__range_length", [-MOST, MOST, 2**62], "int"),
        ("aten.arange.start", [ODD, ODD + 3, 7, None, None, None], "vtensor"),
        ("aten.arange.start_step", [-MOST, MOST, 2**62, None, None, None, None], "vtensor"),
    ],
)
def test_torch(name, args, result):
    program = shapeinfer.parse(torch_call(name, args, f"!torch.{result}"))
    after = execute(str(shapeinfer.refine(program)))
    torch.testing.assert_close(after, execute(program), rtol=0, atol=0)


def test_torch_does_not_round_the_product_of_a_scaled_sum():
    program = shapeinfer.parse("""func.func @main() -> !torch.float {
      %a = torch.vtensor.literal(dense<7.0> : tensor<f32>) : !torch.vtensor<[],f32>
      %b = torch.vtensor.literal(dense<10.0> : tensor<f32>) : !torch.vtensor<[],f32>
      %alpha = torch.constant.float 7.0e-01
      %c = torch.aten.sub.Tensor %a, %b, %alpha
          : !torch.vtensor<[],f32>, !torch.vtensor<[],f32>, !torch.float -> !torch.vtensor<[],f32>
      %r = torch.aten.Float.Tensor %c : !torch.vtensor<[],f32> -> !torch.float
      return %r : !torch.float
    }""")
    assert execute(str(shapeinfer.refine(program))) == execute(program)


@pytest.mark.parametrize(
    "op",
    [
        "shape.add %n, %most : index, index -> index",
        "shape.mul %n, %most : index, index -> index",
        "affine.min affine_map<()[a, b] -> (a + b, 7)>()[%n, %most]",
        "affine.apply affine_map<()[a, b] -> ((a + b) floordiv 4)>()[%n, %most]",
    ],
)
def test_an_index_wraps(compiler, op):
    text = f"""func.func @main(%x: tensor<?xf32>) -> i1 {{
      %zero = arith.constant 0 : index
      %most = arith.constant {MOST} : index
      %n = tensor.dim %x, %zero : tensor<?xf32>
      %r = {op}
      %below = arith.cmpi slt, %r, %zero : index
      return %below : i1
    }}"""
    refined_alike(compiler, text, [np.zeros(0)], [np.zeros(2)])
