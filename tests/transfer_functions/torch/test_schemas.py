"""What the rules say of their ops, and of their forms, against PyTorch's schemas."""

import pytest

from tests.transfer_functions.torch.schemas import all_schemas, rule_for
from transfer_functions.torch.variants.names import without_out, without_underscore

torch = pytest.importorskip("torch")

RULED = {name: schema for name, schema in all_schemas().items() if rule_for(name)}
WRITE_NO_ELEMENT = ("aten.requires_grad_", "prims.as_strided")
FACTORY_OPTIONS = ("dtype", "layout", "device", "pin_memory")


def is_tensor(argument):
    return "Tensor" in str(argument.type)


def is_derived(name):
    return ".variants." in rule_for(name).function.__module__


def positions(rule, *names):
    return {rule.signature.position(name) for name in names if name}


def written(schema):
    marked = enumerate(schema.arguments)
    return {at for at, each in marked if each.alias_info and each.alias_info.is_write}


def shared(schema):
    """The tensors that a result may share memory with, and that are only read."""
    if not any(map(is_tensor, schema.returns)):
        return set()
    marked = enumerate(schema.arguments)
    return {at for at, each in marked if each.alias_info and is_tensor(each)} - written(schema)


def test_every_write_of_a_schema_is_declared():
    def missing(name, schema):
        rule, count = rule_for(name), len(schema.arguments)
        if rule.writes == ("operands",):  # the last ones; with no results, all of them escape
            declared = set(range(count - len(schema.returns) if schema.returns else 0, count))
        else:
            declared = positions(rule, *rule.writes)
        # A form of an op that writes into other operands has effects, and is left where it is.
        covered = name in WRITE_NO_ELEMENT or (is_derived(name) and rule.effects)
        return not covered and written(schema) - declared

    assert [name for name, schema in RULED.items() if missing(name, schema)] == []


def test_every_alias_of_a_schema_is_declared():
    def missing(name, schema):
        rule = rule_for(name)
        return shared(schema) - positions(rule, rule.views, rule.may_return)

    assert [name for name, schema in RULED.items() if missing(name, schema)] == []


def test_every_random_op_has_effects():
    """Attention and recurrent layers draw numbers only if they are given a rate of dropout."""

    def is_random(name):
        if any(each.name in ("dropout", "dropout_p") for each in RULED[name].arguments):
            return False
        namespace, stem, *overload = name.split(".")
        op = getattr(getattr(getattr(torch.ops, namespace), stem), [*overload, "default"][0])
        return torch.Tag.nondeterministic_seeded in op.tags

    assert [name for name in RULED if is_random(name) and not rule_for(name).effects] == []


def test_a_copying_form_shares_nothing():
    copies = [rule_for(name) for name in RULED if name.split(".")[1].endswith("_copy")]
    assert len(copies) > 30
    assert not any(rule.views or rule.may_return for rule in copies)


@pytest.mark.parametrize("plain_name", [without_out, without_underscore])
def test_a_form_takes_the_arguments_of_its_op(plain_name):
    def inputs(schema):
        kept = (each for each in schema.arguments if not each.is_out)
        return [str(each.type) for each in kept if each.name not in FACTORY_OPTIONS]

    derived = filter(is_derived, RULED)
    pairs = [(name, (plain_name(name) or "").removeprefix("torch.")) for name in derived]
    pairs = [(name, plain) for name, plain in pairs if plain in RULED]
    assert len(pairs) > 200
    assert [name for name, plain in pairs if inputs(RULED[name]) != inputs(RULED[plain])] == []
