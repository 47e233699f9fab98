"""Every op that the installed onnx defines."""

import random

import pytest
from onnx import defs

from shapeinfer import ir
from shapeinfer.diagnostics import ConflictError
from shapeinfer.registry import Registry
from shapeinfer.rules import Tensor, dtypes
from shapeinfer.testing import infer_op, size

SCHEMAS = sorted(defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version))


def name_of(schema):
    return f"{schema.domain or 'onnx'}.{schema.name}"


def test_each_version_of_each_op_has_a_rule_or_a_body():
    def is_covered(schema):
        op = ir.Op(name_of(schema), [], {})
        op.version = schema.since_version
        return Registry.ambient().rule(op)

    assert not [(each.name, each.since_version) for each in SCHEMAS if not is_covered(each)]


def any_tensor(chance):
    numbers = [0, 1, 1, 2, 3, size("n")]
    if chance.random() < 0.3:
        values = chance.choices([*numbers, -1], k=chance.randrange(5))
        return Tensor.of(values, dtypes.INT64)
    shape = chance.choices(numbers, k=chance.randrange(6))
    return Tensor(chance.choice([shape] * 5 + [None]), chance.choice([dtypes.FLOAT32, None]))


def any_attributes(chance, schema):
    values = {
        "INT": lambda: chance.randint(-2, 3),
        "INTS": lambda: chance.choices([1, 1, 2, 0, -1], k=chance.randrange(5)),
    }
    return {
        name: values[each.type.name]()
        for name, each in schema.attributes.items()
        if each.type.name in values and (each.required or chance.random() < 0.4)
    }


def takes_tensors(schema):
    return not any(each.type.name == "GRAPH" for each in schema.attributes.values())


@pytest.mark.parametrize("seed", range(4))
def test_nonsense_is_a_conflict_or_an_answer(seed):
    """`infer_op` fails the test if a rule raises."""
    chance, answers = random.Random(seed), 0
    for schema in filter(takes_tensors, SCHEMAS):
        count = chance.randint(schema.min_input, min(schema.max_input, schema.min_input + 4))
        operands = [any_tensor(chance) for _ in range(count)]
        form = {"results": max(schema.min_output, 1), "version": schema.since_version}
        try:
            infer_op(name_of(schema), *operands, **form, **any_attributes(chance, schema))
        except ConflictError:
            continue
        answers += 1
    assert answers > len(SCHEMAS) // 2
