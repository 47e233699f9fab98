"""What `jax.export` writes: its sizes are JAX's own, and refined it runs on XLA as it stands."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.stablehlo import xla
from tests.transfer_functions.stablehlo.programs import conflicts, inferred, refined

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax


def shapes(x):
    b, n = x.shape
    return (
        jnp.pad(x, ((1, n), (0, 2))),
        jnp.tile(x, (2, 1))[::2, -2:],
        x.reshape(-1) * jnp.arange(b * n),
        x[jnp.argsort(x[:, 0])],
        lax.dynamic_slice(x, (jnp.argmax(x[:, 0]), 1), (b - 1, n // 2)),
    )


def windows(x):
    return (
        jnp.cumsum(x, 0),
        lax.reduce_window(x, 0.0, lax.add, (2, 3), (2, 2), "SAME"),
        jax.grad(lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (2, 2), (2, 2), "SAME").sum())(
            x
        ),
        lax.conv_general_dilated(x[None, None], jnp.ones((2, 1, 3, 3)), (2, 3), "SAME"),
    )


def custom_calls(x):
    k = x.shape[1] - 1
    noise = jax.random.bits(jax.random.key(0, impl="rbg"), x.shape)
    return lax.top_k(x, k), lax.approx_max_k(x, k), noise, lax.erf(x), lax.erf(x.T)


def control(x):
    b = x.shape[0]
    three = [jnp.sin, jnp.cos, jax.nn.gelu]
    return (
        lax.scan(lambda c, row: (c + row, c * row), x[0], x),
        lax.fori_loop(3, b, lambda i, c: jax.nn.silu(c) + x[i], x),  # no round at b = 3
        lax.fori_loop(0, b, lambda i, c: lax.switch(i % 2, three, c), x),  # never the last
        lax.cond(jnp.asarray(b) > 3, jax.nn.softplus, jax.nn.relu, x),
        lax.while_loop(lambda c: c.sum() < 90, lambda c: jnp.abs(c) * 2, x),
    )


def product(x):
    return lax.fori_loop(0, x.shape[0], lambda _, c: c @ (x.T @ x), x)


@cache
def exported(function, sizes="b, n"):
    shape = jax.export.symbolic_shape(sizes, constraints=["b >= 3", "n >= 4"])
    return jax.export.export(jax.jit(function))(jax.ShapeDtypeStruct(shape, "float32"))


@pytest.mark.parametrize("function", [shapes, windows, custom_calls, control])
def test_an_export_gets_the_sizes_that_jax_has(function):
    export = exported(function)
    values = inferred(export.mlir_module()).to_json()["functions"]["main"]["values"]
    claims = [each["shape"] for each in values.values()][-len(export.out_avals) :]
    words = {"floordiv": lambda a, b: a // b, "mod": lambda a, b: a % b}
    for sizes in ({"b": 3, "n": 4}, {"b": 8, "n": 5}, {"b": 7, "n": 12}):
        for claim, aval in zip(claims, export.out_avals, strict=True):
            ours, theirs = ([eval(str(n), words, sizes) for n in s] for s in (claim, aval.shape))
            assert ours == theirs
    assert "if" not in str(claims)
    xla.parsed(refined(export.mlir_module()))


@pytest.mark.parametrize("function", [shapes, windows, custom_calls, control])
def test_a_refined_export_is_static_and_computes_the_same(function):
    x = np.random.default_rng(0).normal(size=(3, 5)).astype("float32")
    text = refined(exported(function).mlir_module(), inputs={"arg0": x.shape})
    assert xla.DYNAMIC.findall(text) == []
    for ours, theirs in zip(xla.run(text, x), jax.tree.leaves(jax.jit(function)(x)), strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-5, 1e-6)


def test_assertions_are_constraints_and_stay_until_they_are_proved():
    text = exported(jnp.sin, "b, 2*n").mlir_module()
    conditions = [each.condition for each in inferred(text).constraints]
    for b, width in np.ndindex(5, 11):
        runs = all(eval(each, {"b": b, "arg0_dim1": width}) for each in conditions)
        assert runs == (b >= 3 and width >= 8 and width % 2 == 0)
    assert "Division had remainder 1" in conflicts(text, inputs={"arg0": [3, 9]})[0]
    partly = refined(text, inputs={"arg0": [None, 8]})
    assert "constraint b >= 3" in partly
    assert "Division had remainder" not in partly


def test_the_cost_of_a_loop_counts_its_rounds():
    text = exported(product).mlir_module()
    summary = shapeinfer.summary(shapeinfer.parse(text))
    assert eval(str(summary.macs), {"b": 3, "n": 5}) == 3 * 2 * (3 * 5 * 5)


def test_inferring_an_export_does_not_import_numpy(tmp_path):
    (path := tmp_path / "model.mlir").write_text(exported(shapes).mlir_module())
    script = (
        "import sys, shapeinfer as s; s.infer(s.load(sys.argv[1])).to_json(); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "shapeinfer" in done.stdout.split()
    assert "numpy" not in done.stdout.split()


def test_numbers_for_the_sizes_that_an_export_names_need_no_sympy(tmp_path):
    (path := tmp_path / "model.mlir").write_text(exported(jnp.cumsum).mlir_module())
    script = """import sys, shapeinfer as s
assert "?" not in str(s.refine(s.load(sys.argv[1]), inputs={"arg0": [3, 5]}))
assert "sympy" not in sys.modules"""
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
