"""The one rule by which a float result may differ from its exact value.

Integer results, data movement, casts, comparisons and IEEE's basic operations are bit-exact,
with any NaN standing for any other. Every other result is within

    eps(dtype) * |exact| + 16 * eps(f32) * magnitude + the least normal f32 or least f16

of the exact value. The magnitude is |exact| for a function, and for a sum it is the sum of the
sizes of the terms.
"""

import ml_dtypes
import numpy as np

F32_ROUNDINGS = 16


def is_float(dtype):
    return not np.issubdtype(dtype, np.integer)


def identical(got, expected):
    """Where two arrays of one dtype hold the same bits, or both NaN."""
    bits = f"u{got.itemsize}"
    same = got.view(bits) == expected.view(bits)
    return same | (np.isnan(got) & np.isnan(expected)) if is_float(got.dtype) else same


def close(got, exact, magnitude=None):
    """Where `got` is within the tolerance of `exact`, a float64 array."""
    info, single = ml_dtypes.finfo(got.dtype), np.finfo(np.float32)
    with np.errstate(all="ignore"):
        bound = (
            float(info.eps) * np.abs(exact)
            + F32_ROUNDINGS * float(single.eps) * np.abs(exact if magnitude is None else magnitude)
            + max(float(info.smallest_subnormal), float(single.tiny))
        )
        near = np.isfinite(exact) & (np.abs(got.astype(np.float64) - exact) <= bound)
        return near | identical(got, exact.astype(got.dtype))


def assert_close(got, exact, magnitude=None):
    wrong = ~close(got, np.asarray(exact, np.float64), magnitude)
    assert not wrong.any(), f"{wrong.sum()} wrong: {got[wrong][:4]} for {exact[wrong][:4]}"
