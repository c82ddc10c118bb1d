"""The tutorial's mixed kernels on both Ascend chips, in modelled time."""

import importlib
from typing import Any

import numpy as np
import tilewright as tw
from _measure import print_table
from calibration import hand_scheduled

A2, A5 = CHIPS = "ascend910b", "ascend950"
SIDE = 8192
SEQUENCE, HEAD = 4096, 128

matmul_gelu = importlib.import_module("12_matmul_gelu").matmul_gelu
attention = importlib.import_module("14_flash_attention").attention

Options = dict[str, int]
Report = dict[str, Any]

CORES = {A2: 24, A5: 36}
#: The fewest heads that give every core the same number of tiles.
ATTENTION_HEADS = {A2: 3, A5: 9}
GELU_TILES: dict[str, Options] = {A2: {}, A5: {"TILE_M": 256}}
TILE_Q = TILE_K = 128
CHANGES: list[Options] = [
    {},
    {"cv_ratio": 1},
    {"cv_depth": 1},
    {"cv_depth": 4},
    {"TILE_K": 512, "tile_mix_cube_loop": 2, "tile_mix_vector_loop": 4},
    {"TILE_K": 512, "tile_mix_cube_loop": 4, "tile_mix_vector_loop": 8},
]


def model(kernel: Any, blocks: int, *arguments: object, **options: object) -> Report:
    with tw.profile() as profile:
        kernel[blocks](*arguments, timing_only=True, **options)
    return profile.reports[0]


def model_gelu(chip: str, options: Options) -> Report:
    a, b = np.empty((SIDE, SIDE), np.float16), np.empty((SIDE, SIDE), np.float16)
    bias, c = np.empty(SIDE, np.float32), np.empty((SIDE, SIDE), np.float32)
    # As many blocks as the hand-scheduled kernel has.
    blocks = 24 if chip == A2 else 32
    return model(matmul_gelu, blocks, a, b, bias, c, SIDE, SIDE, SIDE, target=chip, **options)


def model_attention(chip: str, options: Options, heads: int, blocks: int) -> Report:
    arrays = [np.empty((heads, SEQUENCE, HEAD), np.float16) for _ in range(4)]
    starts = np.array([0, SEQUENCE], np.int32)
    sizes = heads, SEQUENCE, 1, SEQUENCE, HEAD
    return model(attention, blocks, *arrays, starts, *sizes, target=chip, **options)


def least_vector_cycles(chip: str, tile_k: int) -> float:
    """What one vector core needs for attention, at the published rates and with no start-ups."""
    # Cycles for 64 floats: an op with one source, one with two, and an exponential.
    unary, binary, exponential = (1, 1, 2) if chip == A2 else (1, 2, 4)
    # Scale, subtract, narrow, exponentiate, and one pass each for the maximum and the sum.
    scores = (5 * unary + exponential) * tile_k / 64
    result = (unary + binary) * HEAD / 64
    rows = ATTENTION_HEADS[chip] * SEQUENCE / (2 * CORES[chip])
    return rows * SEQUENCE / tile_k * (scores + result)


def least_l2_bytes(chip: str, tile_k: int) -> float:
    """Keys and values for each tile of queries. On the 910B the hand-overs pass through L2 too."""
    step = 2 * tile_k * HEAD * 2
    if chip == A2:
        # Scores in f32, weights in f16 and their product in f32, each written and then read.
        step += 2 * TILE_Q * (tile_k * 4 + tile_k * 2 + HEAD * 4)
    steps = SEQUENCE / TILE_Q * SEQUENCE / tile_k
    return ATTENTION_HEADS[chip] * (steps * step + 2 * SEQUENCE * HEAD * 2)


def gelu_row(chip: str) -> list[str]:
    ours = model_gelu(chip, GELU_TILES[chip])["microseconds"]
    by_hand = hand_scheduled("matmul + GELU", chip)
    return [chip, f"{ours:.0f}", f"{by_hand:.0f}", f"{ours / by_hand:.3f}"]


def attention_row(chip: str) -> list[str]:
    report = model_attention(chip, {"TILE_K": TILE_K}, ATTENTION_HEADS[chip], CORES[chip])
    traffic, (cube, vector) = report["traffic"], (report["cores"][k] for k in ("cube", "vector"))
    bounds = [*cube["most_work"].items(), *vector["most_work"].items(), ("L2", traffic["l2_busy"])]
    busiest, busy = max(bounds, key=lambda entry: entry[1])
    least = least_vector_cycles(chip, TILE_K)
    return [
        chip,
        f"{report['microseconds']:.0f}",
        busiest,
        f"{busy / report['cycles']:.0%}",
        f"{(traffic['read_bytes'] + traffic['written_bytes']) / least_l2_bytes(chip, TILE_K):.2f}",
        f"{vector['mean_arithmetic'] / least:.2f}",
        f"{vector['most_work']['V'] / least:.2f}",
    ]


def option_row(chip: str, change: Options) -> list[str]:
    report = model_attention(chip, {"TILE_K": TILE_K} | change, heads=1, blocks=16)
    name = ", ".join(f"`{name}={value}`" for name, value in change.items()) or "the defaults"
    memory = [f"{report['memory'].get(name, 0) / 1024:.0f}" for name in ("UB", "L1", "L0C")]
    return [chip, name, f"{report['microseconds']:.0f}", str(report["cross_core_waits"]), *memory]


def main() -> None:
    print_table(
        "Matmul + GELU",
        f"{SIDE}³ f16 with an f32 result, in modelled µs.",
        ["Chip", "Example 12", "Hand-scheduled", "Ratio"],
        map(gelu_row, CHIPS),
    )
    print_table(
        "Flash attention",
        f"Sequence {SEQUENCE}, head size {HEAD}, f16, not causal, in modelled µs. Traffic is a "
        "multiple of what these tiles must move. Vector work is a multiple of one pass for each op "
        "over the scores and the result, at the published rates.",
        [
            "Chip",
            "µs",
            "Busiest",
            "Of its bound",
            "Traffic",
            "Vector work",
            "With start-ups and bank conflicts",
        ],
        map(attention_row, CHIPS),
    )
    print_table(
        "What the options do to attention",
        "One such head on 16 blocks. Waits are counted over all cores; memory is in KiB.",
        ["Chip", "Options", "Modelled µs", "Cross-core waits", "UB", "L1", "L0C"],
        (option_row(chip, change) for chip in CHIPS for change in CHANGES),
    )


if __name__ == "__main__":
    main()
