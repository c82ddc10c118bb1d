"""The tutorial's mixed kernels, on both chips, at every depth and both core ratios."""

import runpy

import numpy as np
import pytest
import tilewright as tw
from support.tools import CHIPS, ROOT

GELU, QUANTIZED, ATTENTION = (
    runpy.run_path(ROOT / "examples" / name)
    for name in ["12_matmul_gelu.py", "13_quantized_matmul.py", "14_flash_attention.py"]
)

every_chip = pytest.mark.parametrize("target", CHIPS)
every_schedule = pytest.mark.parametrize(
    ("cv_depth", "cv_ratio"), [(depth, ratio) for depth in (1, 2, 3, 4) for ratio in (1, 2)]
)


def normal(*shape, dtype=np.float16):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


@every_chip
@every_schedule
def test_matmul_gelu(target, cv_depth, cv_ratio):
    m, n, k = 259, 520, 70  # Nine tiles: five for one block and four for the other.
    a, b, bias = normal(m, k) / 4, normal(n, k), normal(n, dtype=np.float32)
    c = np.empty((m, n), np.float32)
    options = {"target": target, "cv_depth": cv_depth, "cv_ratio": cv_ratio}
    GELU["matmul_gelu"][2](a, b, bias, c, m, n, k, **options)
    np.testing.assert_allclose(c, GELU["reference"](a, b, bias), rtol=1e-4, atol=1e-4)


@every_chip
@every_schedule
def test_quantized_matmul(target, cv_depth, cv_ratio):
    m, n, k = 259, 270, 300
    rng = np.random.default_rng(0)
    x, weights = (rng.integers(-128, 128, shape, np.int8) for shape in [(m, k), (n, k)])
    scales = rng.uniform(1e-4, 1e-3, n).astype(np.float32)
    y = np.empty((m, n), np.float16)
    options = {"target": target, "cv_depth": cv_depth, "cv_ratio": cv_ratio}
    QUANTIZED["quantized_matmul"][2](x, weights, scales, y, m, n, k, **options)
    np.testing.assert_array_equal(y, QUANTIZED["reference"](x, weights, scales).astype(np.float16))


def check_attention(lengths, head, causal, **options):
    starts, tokens = np.cumsum([0, *lengths], dtype=np.int32), sum(lengths)
    q, k, v = normal(3, 1, tokens, head)
    o = np.empty_like(q)
    sizes = 1, tokens, len(lengths), max(lengths)
    ATTENTION["attention"][3](q, k, v, o, starts, *sizes, head, CAUSAL=causal, **options)
    expected = ATTENTION["reference"](q, k, v, starts, causal)
    np.testing.assert_allclose(o, expected, rtol=2e-3, atol=2e-3)


@every_chip
@every_schedule
def test_attention_of_packed_sequences(target, cv_depth, cv_ratio):
    """The causal loops run from one to five times, so groups are both full and short."""
    head = 64 if cv_depth % 2 else 128
    options = {"target": target, "cv_depth": cv_depth, "cv_ratio": cv_ratio}
    check_attention([1, 0, 523], head, True, **options)


@every_chip
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("head", [64, 128])
def test_attention_of_one_sequence(target, causal, head):
    for length in (1024, 1000):
        check_attention([length], head, causal, target=target)


@every_chip
def test_attention_in_tiled_stages(target):
    check_attention(
        [600], 64, False, TILE_K=512, tile_mix_cube_loop=2, tile_mix_vector_loop=4, target=target
    )


@every_chip
def test_attention_races_without_its_flags(target):
    with pytest.raises(tw.KernelFault):
        check_attention([300], 64, False, target=target, insert_sync=False)
