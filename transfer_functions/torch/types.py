"""The types of the torch dialect, and how they are read and spelled."""

from collections.abc import Iterable

from shapeinfer.dialects import ir
from shapeinfer.rules import DType, dtypes
from shapeinfer.syntax import Parser, spell, spell_dtype, token
from transfer_functions.torch import TORCH

DICT = ir.Family("dict")  # of a mutable list of pairs
NONE_TYPE = ir.NoneType(TORCH, "!torch.none")
INT = ir.ScalarType(TORCH, "int", "!torch.int")
FLOAT = ir.ScalarType(TORCH, "float", "!torch.float")
BOOL = ir.ScalarType(TORCH, "bool", "!torch.bool")
NUMBER = ir.ScalarType(TORCH, "number", "!torch.number")
INTS = ir.ListType(TORCH, INT)

_SIMPLE = {each.text: each for each in (NONE_TYPE, INT, FLOAT, BOOL, NUMBER)}
_OWN_DTYPES = {
    "!torch.qint8": dtypes.QINT8,
    "!torch.quint8": dtypes.QUINT8,
    "!torch.qint16": dtypes.QINT16,
    "!torch.qint32": dtypes.QINT32,
    "!torch.str": dtypes.STRING,
}
_NAME = token(r"[A-Za-z_][\w$.]*+")
_SIZE = token(r"-?[0-9]{1,19}+|\?")


@TORCH.reads_types
def read_type(parser: Parser, name: str) -> ir.Type:
    if name in ("vtensor", "tensor"):
        return _read_tensor(parser, mutable=name == "tensor")
    if name not in ("list", "optional", "tuple", "dict"):
        text = f"!torch.{name}"
        return _SIMPLE.get(text) or ir.OtherType(TORCH, text + parser.parameters())
    inner: list[ir.Type] = []
    with parser.nested():
        for _ in parser.separated("<", ">") if parser.peek("<") else ():
            is_short = parser.next_character() != "!"
            inner.append(
                read_type(parser, parser.need(_NAME, "a type")) if is_short else parser.type()
            )
    if name in ("tuple", "dict"):
        members = ir.TupleType(TORCH, tuple(inner))
        return members if name == "tuple" else ir.ListType(DICT, members)
    element = inner[0] if inner else ir.UNSTATED
    return ir.ListType(TORCH, element) if name == "list" else ir.OptionalType(TORCH, element)


def _read_tensor(parser: Parser, *, mutable: bool) -> ir.Type:
    if not parser.accept("<"):
        return ir.TensorType(TORCH, None, None, mutable)
    shape = dtype = text = None
    if not parser.accept("*"):
        sizes = [parser.need(_SIZE, "a size or `?`") for _ in parser.separated("[", "]")]
        shape = tuple(None if size[0] in "?-" else int(size) for size in sizes)
    parser.expect(",")
    if not parser.accept("unk"):
        dtype, text = parser.element()
        dtype = _OWN_DTYPES.get(text, dtype)
    is_usual = dtype is None or _spell_dtype(dtype) == text
    return ir.TensorType(
        TORCH, shape, dtype, mutable, None if is_usual else text, parser.encoding()
    )


def _spell_dtype(dtype: DType) -> str | None:
    if dtype.kind == "int" and dtype is not dtypes.INDEX:
        return f"si{dtype.bits}"
    return next((text for text, own in _OWN_DTYPES.items() if own is dtype), spell_dtype(dtype))


@TORCH.spells_types
def spell_type(type: ir.Type) -> str:
    match type:
        case ir.TensorType(_, shape, dtype, mutable, element, encoding):
            name = "!torch.tensor" if mutable else "!torch.vtensor"
            element = element or (dtype and _spell_dtype(dtype)) or "unk"
            if shape is None and element == "unk":
                return name
            sizes = ",".join(str(size) if isinstance(size, int) else "?" for size in shape or ())
            parts = ["*" if shape is None else f"[{sizes}]", element, encoding]
            return f"{name}<{','.join(filter(None, parts))}>"
        case ir.ListType(family, ir.TupleType(items=items)) if family is DICT:
            return _around("dict", items)
        case ir.ListType(element=inner):
            return "!torch.list" if inner == ir.UNSTATED else _around("list", [inner])
        case ir.OptionalType(element=inner):
            return _around("optional", [inner])
        case ir.TupleType(items=items):
            return _around("tuple", items)
    assert not isinstance(type, ir.FunctionType)
    return type.text


DICT.spell = spell_type


def _around(name: str, types: Iterable[ir.Type]) -> str:
    return f"!torch.{name}<{', '.join(spell(each).removeprefix('!torch.') for each in types)}>"
