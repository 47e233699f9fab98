"""Short programs, written with `f32[2, ?]` for `tensor<2x?xf32>`."""

import re

import shapeinfer

_SHORT = re.compile(r"\b(c64|q8|q4|[a-z]+\d+|index)\[([\d?, ]*)\]")
_ELEMENTS = {
    "c64": "complex<f32>",
    "q8": "!quant.uniform<i8:f32, 0.5:3>",
    "q4": "!quant.uniform<i8:f32, 0.25>",
}
ADD = """{
^bb0(%p: f32[], %q: f32[]):
  %s = stablehlo.add %p, %q : f32[]
  stablehlo.return %s : f32[]
}"""
GREATER = """{
^bb0(%p: f32[], %q: f32[]):
  %s = stablehlo.compare GT, %p, %q : (f32[], f32[]) -> i1[]
  stablehlo.return %s : i1[]
}"""


def spelled(text):
    def tensor(found):
        sizes = re.findall(r"[\d?]+", found[2])
        return f"tensor<{'x'.join([*sizes, _ELEMENTS.get(found[1], found[1])])}>"

    return _SHORT.sub(tensor, text)


def typed(dtype, shape):
    return f"{dtype}[{', '.join('?' if size is None else str(size) for size in shape)}]"


def function(args, body, before="", attributes=""):
    """The arguments are `%a`, `%b` and so on. `$a` in the body is the type of `%a`."""
    named = dict(zip("abcdefg", args))
    body = re.sub(r"\$(\w)", lambda found: named[found[1]], body)
    listed = ", ".join(f"%{name}: {type}" for name, type in named.items())
    return spelled(
        f"module attributes {{{attributes}}} {{\n{before}\n"
        f"func.func @main({listed}) {{\n{body}\nreturn\n}}\n}}\n"
    )


def inferred(text, **options):
    facts = shapeinfer.infer(shapeinfer.parse(text), **options)
    assert [str(each) for each in facts.diagnostics] == []
    return facts


def refined(text, **options):
    """A second refinement must change nothing."""
    program = shapeinfer.refine(shapeinfer.parse(text), **options)
    assert [str(each) for each in program.diagnostics if each.severity != "note"] == []
    assert str(shapeinfer.refine(shapeinfer.parse(str(program)))) == str(program)
    return str(program)


def constants_in(text):
    """The scalar or the list that each returned value has been folded to, or None."""
    after = str(shapeinfer.refine(shapeinfer.parse(text)))
    found = dict(re.findall(r"(%\w+) = stablehlo.constant dense<([^>]*)>", after))
    return [found.get(name) for name in re.findall(r"%\w+", after.rpartition("return")[2])]


def conflicts(text, **options):
    found = shapeinfer.infer(shapeinfer.parse(text), **options).diagnostics
    return [each.message for each in found if each.kind == "conflict"]
