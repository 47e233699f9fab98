"""A JAX transformer that is exported for any batch and length, and then called at fixed ones."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import export

WIDTH, HEADS = 32, 4


def _layer(x: jax.Array, weights: jax.Array) -> jax.Array:
    batch, length, _ = x.shape
    normed = x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 0.01)
    query, key, value = ((normed @ w).reshape(batch, length, HEADS, -1) for w in weights[:3])
    scores = jnp.einsum("bqhd,bkhd->bhqk", query, key)
    causal = jnp.arange(length)[:, None] >= jnp.arange(length)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.where(causal, scores, -1e9)), value)
    x = x + mixed.reshape(batch, length, WIDTH)
    return x + jax.nn.silu(x @ weights[3]) @ weights[4]


def transformer(layers: int) -> str:
    """The text that JAX refines before it compiles: only the arguments have their sizes."""

    def model(x: jax.Array, weights: list[jax.Array]) -> jax.Array:
        for each in weights:
            x = _layer(x, each)
        return x

    weights = [jax.ShapeDtypeStruct((5, WIDTH, WIDTH), jnp.float32)] * layers
    any_size = jax.ShapeDtypeStruct((*export.symbolic_shape("batch, seq"), WIDTH), jnp.float32)
    exported = export.export(jax.jit(model))(any_size, weights)
    fixed = jax.ShapeDtypeStruct((2, 16, WIDTH), jnp.float32)
    return str(jax.jit(exported.call).lower(fixed, weights).as_text())
