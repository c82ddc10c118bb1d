"""The element types of tiles and scalars."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class DataType:
    """An element type. There is one object for each, such as `tilewright.float32`."""

    name: str
    _bits: int
    #: The type's spelling in tile IR.
    _ir: str

    def sizeof(self) -> int:
        """The size of one element in bytes."""
        return (self._bits + 7) // 8

    def is_int(self) -> bool:
        """Whether this is an integer type or `bool_`."""
        return self._ir[0] == "i"

    def is_float(self) -> bool:
        return not self.is_int()

    def is_signed(self) -> bool:
        return self._bits > 1

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return "int1" if self is int1 else self.name


#: The language's `bool_`.
int1 = DataType("bool", 1, "i1")
int8 = DataType("int8", 8, "i8")
int16 = DataType("int16", 16, "i16")
int32 = DataType("int32", 32, "i32")
int64 = DataType("int64", 64, "i64")
float16 = DataType("float16", 16, "f16")
bfloat16 = DataType("bfloat16", 16, "bf16")
float32 = DataType("float32", 32, "f32")
float64 = DataType("float64", 64, "f64")

BY_IR_NAME = {
    dtype._ir: dtype
    for dtype in (int1, int8, int16, int32, int64, float16, bfloat16, float32, float64)
}


#: The bits of a float's fraction.
FRACTION_BITS = {float16: 10, bfloat16: 7, float32: 23, float64: 52}


def in_memory(dtype: DataType) -> DataType:
    """The element type of an array in tile IR, which keeps a boolean in a byte."""
    return int8 if dtype is int1 else dtype


def exponent_bias(dtype: DataType) -> int:
    return (1 << (dtype._bits - FRACTION_BITS[dtype] - 2)) - 1


def normal_range(dtype: DataType) -> tuple[float, float]:
    """The least and the greatest size that a float type holds at its full precision."""
    bias = exponent_bias(dtype)
    return 2.0 ** (1 - bias), 2.0**bias * (2 - 2.0 ** -FRACTION_BITS[dtype])


def limits(dtype: DataType) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    if dtype is int1:
        return 0, 1
    half = 1 << (dtype._bits - 1)
    return -half, half - 1


def holds(dtype: DataType, number: float) -> bool:
    """Whether `number` is of `dtype` as it stands; a float type may round it."""
    if dtype.is_float():
        return True
    least, greatest = limits(dtype)
    return least <= number <= greatest and number == int(number)
