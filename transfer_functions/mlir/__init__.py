"""The dialects of upstream MLIR. Each has a package of its name."""

from shapeinfer.dialects import Dialect


def _in_package(name: str, *namespaces: str, multiplying: str = "") -> Dialect:
    package = f"{__name__}.{name}"
    costly = [f"{package}.{module}" for module in multiplying.split()]
    return Dialect(name, *namespaces, modules=[package], multiplying=costly)


BUILTIN = _in_package("builtin", "")  # "" owns the names without a dot, such as `module`
FUNC = _in_package("func", "")
ARITH = _in_package("arith", "math", "index", "affine")
AFFINE = _in_package("affine")
BUFFERIZATION = _in_package("bufferization")
CF = _in_package("cf")
LINALG = _in_package("linalg", "tm_tensor", multiplying="structured others")
MEMREF = Dialect("memref", modules=[f"{__name__}.memref"], buffers=True)
SCF = _in_package("scf")
SHAPE = _in_package("shape")
TENSOR = _in_package("tensor")
TORCH_C = _in_package("torch_c")
TOSA = _in_package("tosa", multiplying="layers")
# The old names of ops, which are looked for where a name is not one of today's.
STANDARD = Dialect(
    "std", "", "arith", "math", "tensor", "linalg", rare=[f"{__name__}.old_spellings"]
)

UPSTREAM = (
    BUILTIN, FUNC, ARITH, AFFINE, BUFFERIZATION, CF, LINALG, MEMREF, SCF, SHAPE, TENSOR, TORCH_C,
    TOSA, STANDARD,
)  # fmt: skip
