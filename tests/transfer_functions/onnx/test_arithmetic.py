"""Elementwise ops, reductions, products and ops that make tensors, against onnxruntime."""

import numpy as np

from tests.transfer_functions.onnx.fuzzing import NEWEST, floats, fuzzed, ints, scalar


def numbers(case):
    return case.pick("int64", "float32", "int32")


@fuzzed("Abs Neg Sign Relu", effort=2)
def test_signs(case):
    case.check(case.array(case.shape(0, 2), numbers(case)))


@fuzzed(
    "Ceil Floor Round Reciprocal Sqrt IsNaN IsInf Exp Log Sigmoid Sin Cos Tan Sinh Cosh Tanh Asin "
    "Acos Atan Asinh Acosh Atanh Celu Elu Erf Gelu HardSigmoid HardSwish LeakyRelu Mish Selu "
    "Shrink Softplus Softsign ThresholdedRelu Bernoulli RandomNormalLike RandomUniformLike"
)
def test_of_floats(case):
    case.check(case.array(case.shape(0, 2)), version=21)


@fuzzed("Expm1 Log1p Swish")
def test_new_of_floats(case):
    case.check(case.array(case.shape(), low=0), version=NEWEST, reference=True, alpha=None)


@fuzzed("Not BitwiseNot")
def test_inversions(case):
    case.check(case.array(case.shape(), "bool" if case.op == "Not" else "int64"))


def pair(case, dtype, **limits):
    shape = case.shape()
    return case.stretchable(shape, dtype), case.stretchable(shape, dtype, **limits)


@fuzzed("Add Sub Mul Max Min Equal Greater GreaterOrEqual Less LessOrEqual", effort=2)
def test_binary(case):
    case.check(*pair(case, numbers(case)))


@fuzzed("Div Mod", effort=5)
def test_division(case):
    a, b = pair(case, numbers(case), low=1)
    fmod = case.flag() | (a.dtype.kind == "f") if case.op == "Mod" else None
    case.check(a, np.asarray(b * case.pick(1, -1)), fmod=fmod)


@fuzzed("Pow", effort=4)
def test_power(case):
    case.check(case.array(case.shape(), numbers(case)), case.array((), numbers(case), low=-1))


@fuzzed("And Or Xor BitwiseAnd BitwiseOr BitwiseXor")
def test_logic(case):
    case.check(*pair(case, "int64" if case.op.startswith("Bit") else "bool"))


@fuzzed("BitShift")
def test_shift(case):
    case.check(*pair(case, "uint64"), direction=case.pick("LEFT", "RIGHT"))


@fuzzed("Sum Mean")
def test_variadic(case):
    shape = case.shape()
    case.check(*(case.stretchable(shape) for _ in range(case.int(1, 3))))


@fuzzed("PRelu")
def test_prelu(case):
    case.check(*pair(case, "float32"))


@fuzzed("GeGLU SwiGLU")
def test_gates(case):
    x = floats(*case.shape())
    case.check(x, x, version=NEWEST, reference=True)


@fuzzed("Where", effort=3)
def test_where(case):
    shape = case.shape()
    case.check(*(case.stretchable(shape, dtype) for dtype in ("bool", "int64", "int64")))


@fuzzed("Clip", effort=3)
def test_clip(case):
    x = case.array(case.shape(), numbers(case))
    if x.dtype.kind == "f" and case.flag():
        case.check(x, min=-1.0, max=case.pick(2.0, None), version=10)
    else:
        case.check(x, *(case.pick(case.array((), x.dtype), None) for _ in range(2)))


@fuzzed("Cast CastLike", effort=4)
def test_cast(case):
    x = case.array(case.shape(0, 2), case.pick("int64", "float32", "bool"))
    code, dtype = case.pick((1, "float32"), (6, "int32"), (7, "int64"), (9, "bool"), (3, "int8"))
    if case.op == "Cast":
        case.check(x, to=code)
    else:
        case.check(x, scalar(0, dtype))


@fuzzed("BitCast")
def test_bit_cast(case):
    case.check(case.array(case.shape()), to=6, version=NEWEST, reference=True)


@fuzzed(
    "ReduceSum ReduceProd ReduceMax ReduceMin ReduceMean ReduceL1 ReduceL2 ReduceLogSum "
    "ReduceLogSumExp ReduceSumSquare",
    effort=2,
)
def test_reduction(case):
    shape = case.shape(1)
    x, axes = case.array(shape, case.pick("float32", "int64")), case.axes(len(shape), 0)
    if case.flag():
        case.check(x, axes=axes or None, keepdims=case.flag(), version=11)
    else:
        given = case.pick(ints(*axes), None)
        case.check(x, given, keepdims=case.flag(), noop_with_empty_axes=case.flag())


@fuzzed("ArgMax ArgMin", effort=2)
def test_arg_extreme(case):
    shape = case.shape(1, least=1)
    flags = {"keepdims": case.flag(), "select_last_index": case.flag()}
    case.check(case.array(shape), axis=case.axis(len(shape)), **flags)


@fuzzed("CumSum CumProd", effort=2)
def test_cumulative(case):
    shape = case.shape(1)
    flags = {"exclusive": case.flag(), "reverse": case.flag()}
    case.check(case.array(shape, "int64"), scalar(case.axis(len(shape))), version=26, **flags)


@fuzzed("MatMul", effort=4)
def test_matmul(case):
    rows, inner, columns = case.sizes(3)
    a, b = (each.shape for each in pair(case, "bool"))
    left, right = case.pick([*a, rows, inner], [inner]), case.pick([*b, inner, columns], [inner])
    dtype = case.pick("float32", "int64")
    case.check(case.array(left, dtype), case.array(right, dtype))


@fuzzed("Gemm", effort=4)
def test_gemm(case):
    rows, inner, columns = case.sizes(3)
    swap_a, swap_b, batch = case.flag(), case.flag(), case.shape(0, 1)
    a = floats(*batch, *([inner, rows] if swap_a else [rows, inner]))
    b = floats(columns, inner) if swap_b else floats(inner, columns)
    newest = {"version": NEWEST, "reference": True} if batch else {}
    c = case.pick(None, case.stretchable([rows, columns]))
    case.check(a, b, c, transA=swap_a, transB=swap_b, **newest)


@fuzzed("GroupedMatMul")
def test_grouped_matmul(case):
    rows, inner, columns, groups, picks = case.sizes(5)
    operands = floats(rows, inner), floats(groups, inner, columns), np.zeros((rows, picks), "int64")
    case.check(*operands, version=NEWEST, reference=True)


@fuzzed("Einsum", effort=4)
def test_einsum(case):
    equation = case.pick("ij,jk->ik", "...ij,...jk", "ii->i", "ji", "i,j->ji", "b...i->...")
    size = dict(zip("bijk.", case.sizes(5)))
    terms = equation.partition("->")[0].replace("...", ".").split(",")
    case.check(*(floats(*map(size.get, term)) for term in terms), equation=equation)


@fuzzed("Det")
def test_det(case):
    case.check(floats(*case.shape(least=1), *case.sizes(1) * 2))


@fuzzed("ConstantOfShape", effort=2)
def test_constant_of_shape(case):
    case.check(ints(*case.shape()), value=case.pick(None, ints(3), ints(1, dtype="bool")))


@fuzzed("Range", effort=10)
def test_range(case):
    dtype = numbers(case)
    step = case.pick(1, 2, -1, -3, 3) * (case.pick(1, 0.5, 0.1) if dtype == "float32" else 1)
    case.check(case.array((), dtype), case.array((), dtype, high=9), scalar(step, dtype))


@fuzzed("Range", "com.microsoft")
def test_contrib_range(case):
    case.check(scalar(case.int(-3, 3)), scalar(case.int(-3, 9)))


@fuzzed("EyeLike")
def test_eye_like(case):
    case.check(floats(*case.sizes(2)), k=case.int(-2, 2), dtype=case.pick(None, 7))


@fuzzed("OneHot", effort=2)
def test_one_hot(case):
    shape, depth = case.shape(1), scalar(case.int(1, 4), case.pick("int64", "float32"))
    case.check(case.array(shape, "int64"), depth, case.array([2]), axis=case.axis(len(shape) + 1))


@fuzzed("RandomNormal RandomUniform")
def test_random(case):
    case.check(shape=case.shape(1), dtype=case.pick(None, 11), version=21)


@fuzzed("Multinomial")
def test_multinomial(case):
    attrs = {"sample_size": case.int(1, 3), "dtype": case.pick(None, 7)}
    case.check(floats(*case.sizes(2)), version=21, **attrs)


@fuzzed("Dropout", effort=2)
def test_dropout(case):
    case.check(floats(*case.shape()), results=2, version=case.pick(13, 10, 7))


@fuzzed("BlackmanWindow HammingWindow HannWindow")
def test_window(case):
    case.check(scalar(case.int(2, 9)), output_datatype=case.pick(None, 11))


@fuzzed("MelWeightMatrix")
def test_mel_weight_matrix(case):
    band = scalar(0, "float32"), scalar(400, "float32")
    case.check(scalar(case.int(1, 4)), scalar(case.int(8, 17)), scalar(1000), *band)


@fuzzed("DFT", effort=6)
def test_dft(case):
    shape = case.shape(2, least=1)
    x, axis = floats(*shape, case.int(1, 2)), case.int(1, len(shape) - 1)
    axis -= x.ndim * case.flag()
    length = case.pick(None, scalar(case.int(1, 7)))
    flags = {"inverse": case.flag(), "onesided": case.flag()}
    if case.flag():
        case.check(x, length, axis=axis, version=17, **flags)
    else:
        case.check(x, length, case.pick(scalar(axis), None), **flags)


@fuzzed("STFT", effort=3)
def test_stft(case):
    frame = case.int(2, 5)
    x = floats(case.int(1, 2), frame + case.int(0, 6), 1)
    framing = case.pick(
        (floats(frame), None), (None, scalar(frame)), (floats(frame), scalar(frame))
    )
    case.check(x, scalar(case.int(1, 3)), *framing, onesided=case.flag())


def words(case, shape):
    return np.array(["a b", "the", "c"], object)[case.array(shape, "int64", low=0, high=2)]


@fuzzed("RegexFullMatch StringSplit StringConcat StringNormalizer", effort=2)
def test_strings(case):
    x = words(case, case.shape(1, 2, least=1))
    if case.op == "StringConcat":
        case.check(x, x)
    elif case.op == "StringSplit":
        case.check(x, results=2)
    elif case.op == "RegexFullMatch":
        case.check(x, pattern="a.*")
    else:
        case.check(x, stopwords=case.pick(["the"], None), is_case_sensitive=1, locale="C")


@fuzzed("TfIdfVectorizer")
def test_tf_idf_vectorizer(case):
    grams = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "ngram_counts": [0]}
    x = case.array(case.shape(1, 2, least=1), "int64")
    case.check(x, mode="TF", pool_int64s=[1, 2], ngram_indexes=[3, 0], **grams)
