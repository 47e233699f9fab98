"""A type that is only text to us may be spelled in several ways."""

import pytest

import shapeinfer

SAME = [
    ("!quant.uniform<i8:f32, 0.5:0>", "!quant.uniform<i8:f32,5.000000e-01>"),
    ("!quant.uniform<i8<-128:127>:f32, 0.5:3>", "!quant.uniform<i8:!float, 0.50:3>"),
    ("!quant<uniform<u8<0:255>:f32, 0x3FE0000000000000>>", "!quant.uniform<u8:f32, 0.5>"),
    ("!quant.uniform<i8:f32:0, {0.5:0, 2.0:1}>", "!quant.uniform<i8:f32:0,{5.0e-1,2.:1}>"),
    ("vector<4 x f32>", "vector<4x!float>"),
    ("complex<!float>", "complex< f32 >"),
]
DIFFERENT = [
    ("!quant.uniform<i8:f32, 0.5:1>", "!quant.uniform<i8:f32, 0.5>"),
    ("!quant.uniform<i8<-127:127>:f32, 0.5>", "!quant.uniform<i8:f32, 0.5>"),
    ("!quant.uniform<i8:f32:0, {0.5, 2.0}>", "!quant.uniform<i8:f32:1, {0.5, 2.0}>"),
    ("!quant.calibrated<f32<-1.0:0.5>>", "!quant.calibrated<f32<-1.0:0.25>>"),
    ("vector<4xf32>", "vector<[4]xf32>"),
]


@pytest.mark.parametrize(("first", "second"), SAME + DIFFERENT)
def test_types_conflict_where_mlir_says_so(compiler, first, second):
    text = f"""!float = f32
    func.func @main(%x: tensor<2x2x{first}>) -> tensor<2x2x{second}> {{
      return %x : tensor<2x2x{second}>
    }}"""
    is_same = (first, second) in SAME
    assert (compiler("mlir-opt-22", input=text).returncode == 0) == is_same
    assert (not shapeinfer.infer(shapeinfer.parse(text)).diagnostics) == is_same


@pytest.mark.parametrize(
    "line",
    [
        '%r = shape.meet %a, %a, error="no" : !shape.shape, !shape.shape -> !shape.shape',
        '%r = shape.rank %a {to = [#acme.at<"a"> : !acme.device]} : !shape.shape -> !shape.size',
        "%r = arith.constant {unit = #acme.metre : i32} 3 : index",
    ],
)
def test_a_colon_goes_with_an_attribute_or_with_the_op(compiler, line):
    text = f"func.func @main(%a: !shape.shape) {{\n  {line}\n  return\n}}\n"
    assert compiler("mlir-opt-22", "--allow-unregistered-dialect", input=text).returncode == 0
    program = shapeinfer.parse(text)
    next(program.function().body.walk()).edited = True
    assert str(program).replace("error = ", "error=") == text
