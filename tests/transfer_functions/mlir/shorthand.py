"""Programs of the upstream dialects in shorthand, so that a test shows only what it is about."""

import re

import shapeinfer

_WORDS = {
    "V": "tensor<?xf32>",
    "M": "tensor<?x?xf32>",
    "U": "tensor<*xf32>",
    "S": "tensor<?xindex>",
}
_CONSTANTS = {"%true": "true", "%false": "false", "%one": "1.0 : f32"}


def main(body, *args, result="V", returns="%r"):
    """`@main`, which returns `%r`. `V`, `M` and `U` are floats of rank 1, 2 and any; `S` is sizes.

    An argument `%x: 2x?` is a tensor of floats whose sizes a cast hides from the body.
    `%c7`, `%true`, `%false` and `%one` are defined wherever they are used.
    """
    declared, lines = [], []
    for arg in args:
        name, sizes = arg.split(": ")
        if re.fullmatch(r"[\d?x]+", sizes) and re.search(r"\d", sizes):
            type, hidden = f"tensor<{sizes}xf32>", re.sub(r"\d+", "?", sizes)
            declared.append(f"{name}.in: {type}")
            lines.append(f"{name} = tensor.cast {name}.in : {type} to tensor<{hidden}xf32>")
        else:
            declared.append(f"{name}: tensor<{sizes}xf32>" if sizes[0] == "?" else arg)
    constants = _CONSTANTS | {f"%c{n}": f"{n} : index" for n in re.findall(r"%c(-?\d+)\b", body)}
    lines += [f"{name} = arith.constant {text}" for name, text in constants.items() if name in body]
    lines += [line.strip() for line in body.strip().splitlines()]
    listed = f"({result})" if "," in result else result
    lines.append(f"return {returns} : {result}")
    text = (
        f"func.func @main({', '.join(declared)}) -> {listed} {{\n  " + "\n  ".join(lines) + "\n}\n"
    )
    return re.sub(r"(?<![\w.%@])[VMUS]\b", lambda word: _WORDS[word[0]], text)


def types_in(text, **inputs):
    """What is known of each value, as text. There must be no diagnostic."""
    facts = shapeinfer.infer(shapeinfer.parse(text), inputs={f"%{k}": v for k, v in inputs.items()})
    assert not [each.message for each in facts.diagnostics]
    return {name: str(info) for name, info in facts.items()}


def conflict_in(text):
    """The op and the message of the program's one diagnostic."""
    (found,) = shapeinfer.infer(shapeinfer.parse(text)).diagnostics
    assert found.kind == "conflict", found.message
    return f"{found.op}: {found.message}"
