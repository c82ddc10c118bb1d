"""Runs many small cases of the language in one kernel, since a compilation costs the most."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
import tilewright as tw

i8, i16, i32, i64, u8 = np.int8, np.int16, np.int32, np.int64, np.uint8
f16, bf16, f32 = np.float16, ml_dtypes.bfloat16, np.float32
INTS, FLOATS = [i8, i16, i32, i64], [f16, bf16, f32]
ALL = INTS + FLOATS
u16, u32, u64 = np.uint16, np.uint32, np.uint64
e4m3, e5m2 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
WORDS, FLOAT8 = [u16, u32, u64], [e4m3, e5m2]
STORED = [*ALL, u8, *WORDS, *FLOAT8]
ONE_ROUNDING = {e4m3: 2**-3, e5m2: 2**-2, f16: 2**-10, bf16: 2**-7, f32: 2**-23}


def language_dtype(dtype):
    return getattr(tw, np.dtype(dtype).name)


def sample(shape, dtype, low=-9, high=9, seed=0):
    values = np.random.default_rng(seed).uniform(low, high, shape)
    return (np.rint(values) if dtype in INTS else values).astype(dtype)


@dataclass(eq=False)
class Case:
    """`function` takes a tile for each array of `inputs`, and a scalar for each NumPy scalar.

    It gives a value of the shape and the dtype of `expected`, within `roundings` of it.
    """

    name: str
    function: object
    inputs: list
    expected: object
    roundings: float = 0


class Arena:
    """One array for each dtype, of which the kernel sees a part at a time."""

    def __init__(self):
        self.sizes = dict.fromkeys(STORED, 0)

    def reserve(self, array):
        dtype = i8 if array.dtype == bool else array.dtype.type
        start = self.sizes[dtype]
        self.sizes[dtype] += array.size + 64
        return STORED.index(dtype), start, array.shape, array.dtype == bool

    def allocate(self):
        return [np.full(max(size, 1), 77, dtype) for dtype, size in self.sizes.items()]


def load(pointers, place):
    which, start, shape, is_bool = place
    tensor = tw.global_tensor(pointers[which] + start, shape or [1])
    value = tw.copy_in(tensor, [0] * tensor.rank, shape or None)
    return value.to(tw.bool_) if is_bool else value


def store(pointers, place, case, value):
    which, start, shape, _ = place
    dtype = np.asarray(case.expected).dtype
    assert getattr(value, "shape", ()) == shape, f"{case.name} gives {value}"
    assert str(value.dtype) == dtype.name, f"{case.name}: {value}"
    tensor = tw.global_tensor(pointers[which] + start, shape or [1])
    tw.copy_out(value, tensor, [0] * tensor.rank)


@tw.jit
def run_all(
    a, b, c, d, e, f, g, h, i, j, k, m, n, A, B, C, D, E, F, G, H, J, K, L, M, N, PLAN: tw.ConstExpr
):
    for case, inputs, output in PLAN:
        operands = [load([a, b, c, d, e, f, g, h, i, j, k, m, n], place) for place in inputs]
        store([A, B, C, D, E, F, G, H, J, K, L, M, N], output, case, case.function(*operands))


def check(cases, **options):
    sources, results = Arena(), Arena()
    plan = [
        (
            case,
            [sources.reserve(x) for x in case.inputs],
            results.reserve(np.asarray(case.expected)),
        )
        for case in cases
    ]
    inputs, outputs = sources.allocate(), results.allocate()
    for case, places, _ in plan:
        for (which, start, *_), array in zip(places, case.inputs, strict=True):
            inputs[which][start : start + array.size] = array.ravel()
    try:
        run_all[1](*inputs, *outputs, plan, **options)
    except RuntimeError as error:
        if len(cases) == 1:
            raise AssertionError(f"{cases[0].name}: {error}") from error
        check(cases[: len(cases) // 2], **options)
        check(cases[len(cases) // 2 :], **options)
        raise
    wrong = [
        problem
        for case, _, (which, start, *_) in plan
        if (problem := compare(case, outputs[which][start:]))
    ]
    assert not wrong, "\n".join(wrong)


def compare(case, written):
    expected = np.asarray(case.expected).ravel()
    found, canaries = written[: expected.size], written[expected.size :][:64]
    if np.any(canaries != 77):
        return f"{case.name}: wrote past its result"
    same = found == expected
    if expected.dtype.type in ONE_ROUNDING:
        tolerance = case.roundings * ONE_ROUNDING[expected.dtype.type]
        wide = found.astype(float), expected.astype(float)
        same = np.isclose(*wide, rtol=tolerance, atol=tolerance, equal_nan=True)
    if not same.all():
        at = np.argmin(same)
        return f"{case.name}: element {at} is {found[at]}, not {expected[at]}"
    return None
