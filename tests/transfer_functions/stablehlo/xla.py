"""jaxlib as an oracle: StableHLO's own verifier, and XLA."""

import re
from functools import cache

import numpy as np
import pytest

jax = pytest.importorskip("jax")

DYNAMIC = re.compile(
    r"tensor<(?:\d+x)*[?*]|@shape_assertion|indices_of_shape_operands|global_constant|tensor\.cast"
    r"|stablehlo\.(?:real_dynamic_slice|dynamic_(?!slice|update_slice))"
)


@cache
def _context():
    from jax.interpreters import mlir
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    with mlir.make_ir_context() as context:
        # The `quant` dialect is loaded only for a pass that needs it.
        stablehlo.register_stablehlo_passes()
        manager = passmanager.PassManager.parse("builtin.module(vhlo-legalize-to-stablehlo)")
        manager.run(ir.Module.create(ir.Location.unknown()).operation)
    return context


def parsed(text):
    """Raises if the text does not verify."""
    from jaxlib.mlir import ir

    return ir.Module.parse(text, _context())


def verifies(text):
    from jaxlib.mlir import ir

    try:
        parsed(text)
    except ir.MLIRError:
        return False
    return True


def generic(text):
    return parsed(text).operation.get_asm(print_generic_op_form=True)


def run(text, *arrays):
    """Compiles the text as it stands."""
    from jax.extend.backend import get_compile_options
    from jaxlib import xla_client

    [device, *_] = jax.devices("cpu")
    options = get_compile_options(num_replicas=1, num_partitions=1)
    program = device.client.compile_and_load(text, xla_client.DeviceList((device,)), options)
    given = [jax.device_put(each, device) for each in arrays]
    return [np.asarray(each) for each in program.execute(given)]
