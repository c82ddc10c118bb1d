"""The element types of tiles and scalars, from the compiler's table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Union

from . import _core


@dataclass(frozen=True, eq=False)
class DataType:
    """An element type. There is one object for each, such as `tilewright.float32`."""

    name: str
    #: The type's spelling in tile IR.
    _ir: str
    _kind: Literal["boolean", "signed", "unsigned", "float"]
    _bits: int
    #: The stored bits of a float's significand.
    _fraction_bits: int
    _computed_in: str

    def sizeof(self) -> int:
        """The size of one element in bytes."""
        return (self._bits + 7) // 8

    def is_int(self) -> bool:
        """Whether this is an integer type or `bool_`."""
        return not self.is_float()

    def is_float(self) -> bool:
        return self._kind == "float"

    def is_signed(self) -> bool:
        return self._kind in ("signed", "float")

    def __repr__(self) -> str:
        return self.name

    def __or__(self, other: object) -> object:
        """For annotations such as `int64 | None`."""
        return Union[self, other]  # noqa: UP007

    __ror__ = __or__

    def __reduce__(self) -> str:
        return "int1" if self is int1 else self.name


BY_IR_NAME = {row[1]: DataType(*row) for row in _core.dtypes()}

#: The language's `bool_`.
int1 = BY_IR_NAME["i1"]
int8 = BY_IR_NAME["i8"]
int16 = BY_IR_NAME["i16"]
int32 = BY_IR_NAME["i32"]
int64 = BY_IR_NAME["i64"]
float16 = BY_IR_NAME["f16"]
bfloat16 = BY_IR_NAME["bf16"]
float32 = BY_IR_NAME["f32"]
float64 = BY_IR_NAME["f64"]
uint8 = BY_IR_NAME["ui8"]
uint16 = BY_IR_NAME["ui16"]
uint32 = BY_IR_NAME["ui32"]
uint64 = BY_IR_NAME["ui64"]
float8_e4m3fn = BY_IR_NAME["f8E4M3FN"]
float8_e5m2 = BY_IR_NAME["f8E5M2"]


def in_memory(dtype: DataType) -> DataType:
    """The element type of an array in tile IR, which keeps a boolean in a byte."""
    return int8 if dtype is int1 else dtype


def computed(dtype: DataType) -> DataType:
    """The dtype itself, or for one that is only stored the wider one that ops work in."""
    wide = BY_IR_NAME[dtype._computed_in]
    return wide if wide._bits > dtype._bits else dtype


def is_storage(dtype: DataType) -> bool:
    return computed(dtype) is not dtype


def is_unsigned(dtype: DataType) -> bool:
    return dtype._kind == "unsigned"


def signed(dtype: DataType) -> DataType:
    """The signed integer of the same width."""
    return BY_IR_NAME[f"i{dtype._bits}"]


def lacks_infinity(dtype: DataType) -> bool:
    """Whether a float type has numbers in its highest exponent, and overflows to NaN."""
    return dtype is float8_e4m3fn


def exponent_bias(dtype: DataType) -> int:
    return (1 << (dtype._bits - dtype._fraction_bits - 2)) - 1


def normal_range(dtype: DataType) -> tuple[float, float]:
    """The least and the greatest size that a float type holds at its full precision."""
    bias, unit = exponent_bias(dtype), 2.0**-dtype._fraction_bits
    return 2.0 ** (1 - bias), 2.0**bias * (4 - 4 * unit if lacks_infinity(dtype) else 2 - unit)


def limits(dtype: DataType) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    least = -(1 << (dtype._bits - 1)) if dtype.is_signed() else 0
    return least, least + (1 << dtype._bits) - 1


def holds(dtype: DataType, number: float) -> bool:
    """Whether `number` is of `dtype` as it stands; a float type may round it."""
    if dtype.is_float():
        return True
    least, greatest = limits(dtype)
    return least <= number <= greatest and number == int(number)


def includes(wide: DataType, narrow: DataType) -> bool:
    """Whether every value of `narrow` is exactly a value of `wide`."""
    if narrow.is_float():
        is_as_precise = wide._fraction_bits >= narrow._fraction_bits
        return is_as_precise and exponent_bias(wide) >= exponent_bias(narrow)
    least, greatest = limits(narrow)
    if wide.is_float():
        return max(-least, greatest) <= 2 << wide._fraction_bits
    return holds(wide, least) and holds(wide, greatest)


def literal(number: float, dtype: DataType) -> str:
    """A number of `dtype`, as an attribute of tile IR."""
    if dtype is int1:
        return "true" if number else "false"
    if dtype.is_int():
        return f"{int(number)} : {dtype._ir}"
    number = float(number)
    if number - number == 0:
        return f"{number:.17e} : {dtype._ir}"
    sign = 1 << (dtype._bits - 1)
    infinity = sign - (1 << dtype._fraction_bits)
    bits = infinity if number == number else infinity | infinity >> 1
    bits = sign - 1 if lacks_infinity(dtype) else bits
    return f"0x{bits | (sign if number < 0 else 0):X} : {dtype._ir}"
