"""The kernels of this folder at real sizes, with their NumPy equivalents."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).resolve().parent
BLOCKS = 8

Array = NDArray[Any]


@dataclass(frozen=True)
class Workload:
    title: str
    kernel: Path
    input_shapes: list[tuple[int, ...]]
    input_dtype: type
    output_shape: tuple[int, ...]
    sizes: tuple[int, ...]
    reference: Callable[..., Array]

    def save_inputs(self, folder: Path) -> list[Array]:
        generator = np.random.default_rng(0)
        inputs: list[Array] = [
            generator.standard_normal(shape).astype(self.input_dtype) for shape in self.input_shapes
        ]
        for path, array in zip(self.input_paths(folder), inputs, strict=True):
            np.save(path, array)
        return inputs

    def input_paths(self, folder: Path) -> list[Path]:
        return [folder / f"input{index}.npy" for index in range(len(self.input_shapes))]

    def arguments(self, folder: Path) -> list[str]:
        """What follows `tilewright run`; the result lands in `folder/result.npy`."""
        result = f"result:{'x'.join(map(str, self.output_shape))}xf32"
        words = [self.kernel, "--blocks", BLOCKS, "--out", folder, *self.input_paths(folder)]
        return [str(word) for word in [*words, result, *self.sizes]]


def softmax(x: Array) -> Array:
    weights: Array = np.exp(x - x.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def product(a: Array, b: Array) -> Array:
    return a.astype(np.float32) @ b.astype(np.float32)


def matmul(m: int, n: int, k: int) -> Workload:
    title = f"matmul f16 {m}x{n}x{k}"
    shapes: list[tuple[int, ...]] = [(m, k), (k, n)]
    return Workload(title, FOLDER / "matmul.mlir", shapes, np.float16, (m, n), (m, n, k), product)


LENGTH, ROWS = (1_000_003,), (300, 1000)
WORKLOADS = [
    Workload(
        "add f32 1,000,003", FOLDER / "add.mlir", [LENGTH] * 2, np.float32, LENGTH, LENGTH, np.add
    ),
    Workload(
        "softmax f32 300x1000", FOLDER / "softmax.mlir", [ROWS], np.float32, ROWS, ROWS, softmax
    ),
    matmul(512, 384, 640),
    matmul(100, 72, 200),
]
