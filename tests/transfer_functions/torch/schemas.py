"""Draws calls of any op from its schema, and holds the op's rule against PyTorch."""

import re
import warnings
from functools import cache

import pytest

from shapeinfer.registry import Registry
from shapeinfer.testing import check_call

torch = pytest.importorskip("torch")
pytest.importorskip("torch._prims")

CODES = {
    0: torch.uint8, 1: torch.int8, 2: torch.int16, 3: torch.int32, 4: torch.int64,
    5: torch.float16, 6: torch.float32, 7: torch.float64, 9: torch.complex64, 11: torch.bool,
    15: torch.bfloat16, 23: torch.float8_e5m2, 24: torch.float8_e4m3fn, 28: torch.uint32,
}  # fmt: skip
DTYPES = [*CODES.values(), *[torch.float32, torch.int64] * 4, torch.bool, torch.complex128]

# What PyTorch says when it refuses a call for its shapes.
ABOUT_SHAPES = re.compile(
    "must match the size of tensor|Dimension out of range|appears multiple times|negative dimension"
    "|non-zero size|numel\\(\\) == 0|doesn't match the broadcast shape|must match the existing size"
    "|cannot be converted to Scalar"
)

# The calls at which PyTorch kills the process, reads memory that was never set, or departs from
# what its own tracer says.
UNDEFINED = {
    "aten.native_dropout": lambda input, *_: input.numel() == 0,
    "aten.logsumexp": lambda self, dim, _: not dim,
    "aten.special_logsumexp": lambda self, dim, _: not dim,
    "aten.remainder": lambda a, b: b == 0,
    "aten.remainder.int": lambda a, b: b == 0,
    "aten.__round_to_zero_floordiv.int": lambda a, b: b == 0,
    "aten.range.out": lambda start, end, step, out: abs(step) < 1,
    "aten.range.step": lambda start, end, step, *_: 0 < abs(step) < 1,
    "aten._grad_sum_to_size": lambda self, size: len(size or ()) > self.dim(),
    "aten.max.unary_out": lambda self, out: self.numel() == 0,
    "aten.min.unary_out": lambda self, out: self.numel() == 0,
    "aten._masked_softmax": lambda self, mask, *_: (
        self.shape != mask.shape or not self.dim() or not self.numel()
    ),
    "prims.prod": lambda self, dims, _: (
        dims and len({d % max(self.dim(), 1) for d in dims}) < len(dims)
    ),
    "aten._foreach_copy": lambda self, src, _: len(self) != len(src),
    "aten.to.prim_other": lambda self, non_blocking, copy: copy,
    "aten.to.prim_Device": lambda self, device, dtype, _, copy: copy and dtype is None,
    "aten.to.prim_dtype": lambda self, dtype, _, copy: copy and dtype is None,
}


@cache
def all_schemas():
    """By name, as in `aten.add.Tensor`."""
    found = {}
    for schema in torch._C._jit_get_all_schemas():
        name = ".".join(filter(None, [*schema.name.split("::"), schema.overload_name]))
        found.setdefault(name, schema)
    return found


@cache
def registry():
    return Registry()


def rule_for(name):
    return registry().rule_named(f"torch.{name}")


def declared_in(*modules):
    """The ops that PyTorch has, and whose rules are in these modules or packages."""
    prefixes = tuple(f"transfer_functions.torch.{module}" for module in modules)
    named = (name for name in registry().names() if name in all_schemas() and rule_for(name))
    return [name for name in named if rule_for(name).function.__module__.startswith(prefixes)]


def is_dtype(parameter):
    return "ScalarType" in str(parameter.real_type) or parameter.name == "dtype"


def reference(name):
    """The op, taking all its arguments by position and dtypes as codes, as the dialect does."""
    schema = all_schemas()[name]
    function = torch._C._get_operation_overload(schema.name, schema.overload_name)[0]

    def run(*args):
        positional, keywords = [], {}
        for parameter, value in zip(schema.arguments, args):
            if is_dtype(parameter) and value is not None:
                value = CODES[value]
            if parameter.kwarg_only:
                keywords[parameter.name] = value
            else:
                positional.append(value)
        if name in UNDEFINED and UNDEFINED[name](*args):
            raise ValueError("PyTorch's behaviour is undefined")
        if name == "aten.multinomial" and args[0].numel() and not args[0].any(-1).all():
            raise NotImplementedError("a row of zeros is refused whatever its size")
        with warnings.catch_warnings(action="ignore"):
            return function(*positional, **keywords)

    return run


class Call:
    """The arguments of one call. They mostly share a shape and a dtype, so that many calls run."""

    def __init__(self, random):
        self.random = random
        self.shape = self.some_shape()
        self.dtype = random.choice(DTYPES)
        self.variety = random.choice([0, 0.3, 0.8])

    def often(self, rate):
        return self.random.random() < rate

    def some_shape(self):
        return [
            self.random.choice([0, 1, 1, 2, 2, 3, 3, 4]) for _ in range(self.random.randrange(4))
        ]

    def tensor(self, name):
        shape, dtype = self.shape, self.dtype
        if name in ("mask", "condition"):
            dtype = torch.bool
        elif self.often(self.variety):
            dtype = self.random.choice(DTYPES)
        if name in ("value", "start", "end", "q", "high") and self.often(0.8):
            shape = []
        elif self.often(self.variety):
            kept = shape[self.random.randint(0, len(shape)) :]
            shape = [self.random.choice([size, 1]) for size in kept]
        elif self.often(self.variety / 2):
            shape = self.some_shape()
        count = torch.Size(shape).numel()
        numbers = torch.tensor([self.random.randint(-16, 16) for _ in range(count)]).reshape(shape)
        if name in ("p", "q") or self.often(0.15):
            numbers = numbers.abs() % 5
        if dtype.is_complex:
            return (numbers / 4 + 0.5j * (numbers % 3)).to(dtype)
        if dtype.is_floating_point:
            return (numbers / 4).to(dtype)
        return (
            numbers * self.random.choice([1, 1, 15]) if dtype != torch.bool else numbers % 2
        ).to(dtype)

    def axis(self):
        reach = max(len(self.shape), 1) + self.often(0.05)
        return self.random.randrange(-reach, reach)

    def integer(self, name):
        return self.axis() if name in ("dim", "dims") else self.random.randint(-2, 7)

    def real(self, name):
        if name in ("p", "q"):
            return self.random.choice([0.0, 0.25, 1.0])
        return self.random.choice(
            [self.random.randint(-8, 24) / 4, self.random.randint(-9, 30) / 10]
        )

    def listed(self, name, element):
        if name in ("size", "shape") and element in ("int", "SymInt"):
            kept = self.shape[self.random.randint(0, len(self.shape)) :]
            return self.shape if self.often(0.5) else [self.random.choice([n, 1]) for n in kept]
        if name in ("stride", "strides", "physical_layout"):
            return list(range(len(self.shape)))
        return [self.value(name, element) for _ in range(self.random.randrange(4))]

    def value(self, name, type):
        if inner := re.fullmatch(r"Optional\[(.*)]", type):
            always = inner[1] in ("Layout", "Device", "MemoryFormat", "Generator")
            omitted = always or name == "pin_memory" or self.often(0.5)
            return None if omitted else self.value(name, inner[1])
        if inner := re.fullmatch(r"List\[(.*)]", type):
            return self.listed(name, inner[1])
        match "ScalarType" if name == "dtype" else type:
            case "Tensor":
                return self.tensor(name)
            case "int" | "SymInt":
                return self.integer(name)
            case "float":
                return self.real(name)
            case "bool":
                return name != "requires_grad" and self.often(0.5)
            case "complex":
                return complex(self.real(name), 1)
            case "number":
                kinds = ["int", "float"] * 4 + ["bool"] * (name not in ("a", "b"))
                return self.value(name, self.random.choice(kinds))
            case "ScalarType":
                return self.random.choice([*CODES, 4, 4, 6, 6])
            case "Device":
                return "cpu"
            case "MemoryFormat":
                return 0
            case "str":
                return self.random.choice(["floor", "trunc"] if "mode" in name else ["a", "é", ""])
            case "t":
                return self.value(name, "int")
        raise NotImplementedError(f"{name}: {type}")

    def argument(self, parameter):
        if parameter.has_default_value() and parameter.default_value is not None:
            if (str(parameter.real_type) == "str" and parameter.default_value) or self.often(0.5):
                return parameter.default_value
        return self.value(parameter.name, str(parameter.real_type))


def check_op(data, random, name, *, exact=True, strict=True, attempts=12):
    """Check drawn calls until one has run. Returns whether any did.

    If `strict`, a call that PyTorch refuses for its shapes must be a conflict.
    """
    schema = all_schemas()[name]
    exact = exact and bool(schema.returns) and all("Tensor" in str(r.type) for r in schema.returns)
    for _ in range(attempts):
        call = Call(random)
        operands = [call.argument(parameter) for parameter in schema.arguments]
        if check_call(
            data, f"torch.{name}", reference(name), *operands,
            exact=exact, refused=lambda error: strict and bool(ABOUT_SHAPES.search(str(error))),
            results=len(schema.returns), complete=strict,
        ):  # fmt: skip
            return True
    return False
