"""What import-linter cannot see: the engine names no op, and a dialect uses no private name.

`make lint` runs this. It prints each fault, and exits 1 if there is any.
"""

import ast
import re
import sys
from importlib import import_module
from pathlib import Path

from transfer_functions import DIALECTS

ROOT = Path(__file__).parents[1]
# The reader and writer of a file format know the ops and types of that format.
FORMATS = {"frontends/onnx": {"onnx", "com", "ai"}, "frontends/mlir": {"builtin"}}
ENGINE_STATE = {"solution", "solver", "registry", "program"}


def dialects_named(source, namespaces):
    """Strings such as `torch.aten.add`, `tosa.` or `!torch.int`. Prose may give examples."""
    named = re.compile(rf"[!#]?({'|'.join(namespaces)})\.[\w.*]*")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and named.fullmatch(str(node.value)):
            yield node.lineno, f"the engine names `{node.value}`"


def private_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("shapeinfer"):
            for name in {each.name for each in node.names} - {*import_module(node.module).__all__}:
                yield node.lineno, f"`{node.module}` does not export `{name}`"
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
            is_private = re.match(r"_(?!_|replace$|asdict$|fields$)", node.attr)
            if is_private or node.attr in ENGINE_STATE:
                yield node.lineno, f"`.{node.attr}` is no part of the public API"


def faults():
    namespaces = {name for dialect in DIALECTS for name in dialect.namespaces if name}
    for path in sorted(ROOT.glob("shapeinfer/**/*.py")):
        own = FORMATS.get(path.parent.relative_to(ROOT / "shapeinfer").as_posix(), set())
        yield from ((path, *each) for each in dialects_named(path.read_text(), namespaces - own))
    for path in sorted([*ROOT.glob("transfer_functions/**/*.py"), *ROOT.glob("examples/*.py")]):
        yield from ((path, *each) for each in private_names(path.read_text()))


if __name__ == "__main__":
    found = [f"{path.relative_to(ROOT)}:{line}: {fault}" for path, line, fault in faults()]
    print(*found, f"{len(found)} faults in the layers", sep="\n")
    sys.exit(bool(found))
