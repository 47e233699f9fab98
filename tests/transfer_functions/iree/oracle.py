"""IREE's own tools, as the judges of what is inferred and refined."""

import re
from functools import cache

import numpy as np
import pytest

import shapeinfer

_TARGET = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")
_WORDS = {
    "V": "tensor<?xf32>",
    "M": "tensor<?x4xf32>",
    "VIEW": "!hal.buffer_view",
    "FENCE": "!hal.fence",
}


def spelled(text):
    """`V` and `M` are `?` and `?x4` floats. `in<M>`, `out<M>` and `inout<M>` are bindings."""
    text = re.sub(r"(?<![\w.%@])(?:VIEW|FENCE|V|M)\b", lambda word: _WORDS[word[0]], text)
    for short, access in (("inout", "readwrite"), ("in", "readonly"), ("out", "writeonly")):
        binding = rf"!iree_tensor_ext.dispatch.tensor<{access}:\1>"
        text = re.sub(rf"\b{short}<(tensor<[^>]*>)>", binding, text)
    return re.sub(r"(?<![\w.])ext\.", "iree_tensor_ext.", text)


def known(text, function=None, **inputs):
    """What is known of each value, as text. There must be no diagnostic."""
    facts = shapeinfer.infer(shapeinfer.parse(spelled(text)), inputs=inputs)
    assert not [each.message for each in facts.diagnostics]
    facts = facts.function(function) if function else facts
    return {name: str(info) for name, info in facts.items()}


def constraints(text, **inputs):
    facts = shapeinfer.infer(shapeinfer.parse(spelled(text)), inputs=inputs)
    return [str(each) for each in facts.constraints]


def conflict(text, **inputs):
    found = shapeinfer.infer(shapeinfer.parse(spelled(text)), inputs=inputs).diagnostics
    assert [each.kind for each in found] == ["conflict"]
    return f"{found[0].op}: {found[0].message}"


def printed(compiler, text, *options):
    done = compiler("iree-opt", *options, input=spelled(text))
    assert done.returncode == 0, f"{done.stderr}\n{text}"
    return done.stdout


def refined(compiler, text, **inputs):
    """It must verify, be a fixed point, and mean the same as the refined generic form."""

    def once(source, given):
        return str(shapeinfer.refine(shapeinfer.parse(source), inputs=given))

    after = once(spelled(text), inputs)
    assert once(after, inputs) == after
    names = [arg.name[1:] for arg in shapeinfer.parse(after).function().args]
    generic = printed(compiler, text, "--mlir-print-op-generic")
    first = shapeinfer.parse(generic).function().args
    by_place = {first[names.index(name)].name: type for name, type in inputs.items()}
    both = f"{after}\n// -----\n{once(generic, by_place)}"
    custom, generic = printed(compiler, both, "--split-input-file").split("// -----")
    assert custom.strip() == generic.strip()
    return after


def is_static(text):
    return not re.search(r"tensor<[\dx]*\?", re.sub(r'".*"', "", text))


@cache
def dump(compiler, text, phase, *options):
    done = compiler("iree-compile", *_TARGET, f"--compile-to={phase}", *options, "-", input=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def results(compiler, folder, text, phase, *args):
    """Of `@main`, compiled on from the phase at which the text stands."""
    runtime, path = pytest.importorskip("iree.runtime"), folder / "module.vmfb"
    options = *_TARGET, f"--compile-from={phase}", "-o", path, "-"
    done = compiler("iree-compile", *options, input=text)
    assert done.returncode == 0, f"{done.stderr}\n{text}"
    found = runtime.load_vm_flatbuffer(path.read_bytes(), driver="local-sync").main(*args)
    return [np.array(each.to_host()) for each in (found if isinstance(found, tuple) else [found])]
