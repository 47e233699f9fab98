"""Torch programs in shorthand, so that a test shows only what it is about.

    %y = aten.cat [%x, %x], 0 -> T

stands for the constant, the list and the op, with their operands' types. `T` is a tensor of which
nothing is known, `M` a mutable one, and `T<[?,4],f32>` says more. Other lines are plain MLIR.
"""

import re
from itertools import count

import shapeinfer

_OP = re.compile(r"\s*(?:(%[\w:]+) = )?((?:aten|prim)\.[\w.]+) (.*?)(?: -> (.*))?")
_OPERAND = re.compile(r"\[[^]]*\]|[^, ]+")
_NUMBERED = re.compile(r"%c(\d+)\b")
_WORDS = {
    "T": "!torch.vtensor", "M": "!torch.tensor", "Ts": "!torch.list<vtensor>",
    "Ms": "!torch.list<tensor>", "Int": "!torch.int", "Ints": "!torch.list<int>",
    "Bool": "!torch.bool",
}  # fmt: skip


def sketch(text):
    """The program as valid MLIR. `%true`, `%false` and `%c7` are defined wherever they are used."""
    lines, serial = [], count()

    def operand(word):
        if word.startswith("%"):
            return word
        name = f"%k{next(serial)}"
        if word.startswith("["):
            items = [operand(item) for item in _OPERAND.findall(word[1:-1])]
            of_tensors = re.search(r"%[a-z]", word) and not re.search(r"%[ijnc]\d*\b", word)
            kind = "Ts" if of_tensors else "Ints"
            types = ", ".join(["T"] * len(items))
            lines.append(
                f"{name} = torch.prim.ListConstruct {', '.join(items)} : ({types}) -> {kind}"
            )
        else:
            kind = "bool" if word in ("true", "false") else "float" if "." in word else "int"
            lines.append(
                f"{name} = torch.constant.{'none' if word == 'none' else f'{kind} {word}'}"
            )
        return name

    for line in text.splitlines():
        if found := _OP.fullmatch(line):
            result, name, operands, types = found.groups()
            names = [operand(word) for word in _OPERAND.findall(operands)]
            line = f"torch.{name} {', '.join(names)} : {', '.join(['T'] * len(names))}"
            line = (f"{result} = " if result else "") + line + (f" -> {types}" if types else "")
        lines.append(line)
        if "func.func" in line and line.endswith("{"):
            lines += [
                f"%{w} = torch.constant.bool {w}" for w in ("true", "false") if f"%{w}" in text
            ]
            lines += [f"%c{n} = torch.constant.int {n}" for n in sorted({*_NUMBERED.findall(text)})]
    expanded = re.sub(
        rf"(?<![\w.%@])({'|'.join(_WORDS)})\b", lambda m: _WORDS[m[1]], "\n".join(lines)
    )
    program = shapeinfer.parse(expanded)
    for module in program.modules:
        for op in module.walk():
            op.edited = bool(op.operands)  # so that it is written with its operands' real types
    return str(program)


def facts_of(text, **options):
    return shapeinfer.infer(shapeinfer.parse(sketch(text)), **options)


def types_of(text, **options):
    """Each value's inferred type, as text. The program must have no error."""
    facts = facts_of(text, **options)
    assert not [each.message for each in facts.diagnostics if each.severity == "error"]
    return {name: str(info) for name, info in facts.items()}


def refined(text, **options):
    return str(shapeinfer.refine(shapeinfer.parse(sketch(text)), **options))
