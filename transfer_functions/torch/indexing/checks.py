"""What the ops of this package ask of their indices and masks."""

from typing import Any

from shapeinfer.rules import Context, Dim, Shape, Tensor, dims
from transfer_functions.common.libraries import np


def require_integers(cx: Context, index: Tensor, what: str = "the indices") -> None:
    if index.dtype is None or index.dtype.name != "int64":
        # Some ops take narrower integers too, and any dtype if there is no index.
        cx.may_fail_on_contents()
    if index.dtype and not index.dtype.is_integer and has_elements(cx, index.shape):
        cx.fail(f"{what} must be integers, but are {index.dtype.short}", index.dtype)


def has_elements(cx: Context, shape: Shape | None) -> bool:
    """Whether that is proved. Many ops check nothing more once they find nothing to do."""
    return shape is not None and all(cx.equal(size, 0) is False for size in shape)


def count_of(cx: Context, tensor: Tensor) -> Dim:
    return cx.unknown_size() if tensor.shape is None else dims.product(tensor.shape)


def numbers_in(tensor: Tensor) -> Any:
    """The elements, if they are all plain numbers."""
    array = tensor.array if tensor.data and not tensor.data.unknown else None
    return None if array is None or array.dtype == object else array


def count_nonzero(cx: Context, mask: Tensor) -> Dim:
    array = numbers_in(mask)
    if array is None:
        return cx.data_dependent(0, None if mask.shape is None else dims.product(mask.shape))
    # A broadcast axis repeats what the others hold, so a huge splat is not walked.
    stored = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    return int(np.count_nonzero(stored) * (array.size // max(stored.size, 1)))
