"""Tile kernels for Ascend, Arm SME and the host CPU, in PyAsc's tile language."""

import typing as _typing

from . import _core
from ._compat import Backend, SplitMode, buffer, set_platform
from ._dtypes import DataType
from ._errors import CompileError, KernelFault, MemoryOverflowError
from ._language import functions as _functions
from ._language import methods as _methods  # noqa: F401
from ._language.arithmetic import (
    add,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    ceildiv,
    clip,
    div,
    equal,
    floor_divide,
    fmod,
    greater,
    greater_equal,
    left_shift,
    less,
    less_equal,
    maximum,
    minimum,
    mul,
    mulhi,
    not_equal,
    pow,
    remainder,
    right_shift,
    sub,
    true_divide,
    where,
)
from ._language.arrays import global_tensor
from ._language.atomics import atomic_add, atomic_cas, atomic_exchange, atomic_max, atomic_min
from ._language.blocks import (
    DistribMode,
    block_idx,
    block_num,
    cv_strategy,
    sub_block_idx,
    sub_block_num,
    sync_all,
)
from ._language.conversions import bitcast, cast
from ._language.creation import (
    arange,
    concat,
    empty,
    empty_like,
    full,
    full_like,
    stack,
    zeros,
    zeros_like,
)
from ._language.debugging import device_assert, device_print, static_assert, static_print
from ._language.elements import load, store
from ._language.functions import *  # noqa: F403
from ._language.indexing import reindex, take_along_axis
from ._language.loops import Range as range
from ._language.loops import static_range
from ._language.matrix import matmul, matmul_acc, zeros_acc
from ._language.norms import layer_norm, rms_norm, softmax
from ._language.random_numbers import rand, rand4x, randint, randint4x, randn, randn4x
from ._language.reductions import (
    all,
    any,
    argmax,
    argmin,
    mean,
    reduce_max,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from ._language.regions import mask
from ._language.scans import associative_scan, cumprod, cumsum, reduce
from ._language.shapes import (
    broadcast_shapes,
    broadcast_tensors,
    broadcast_to,
    expand_dims,
    flip,
    ravel,
    reshape,
    split,
    squeeze,
    transpose,
)
from ._language.sorting import argsort, sort, topk
from ._language.transfers import (
    copy,
    copy_in,
    copy_out,
    copy_patches,
    gather,
    scatter,
)
from ._language.unary import (
    abs,
    bitwise_not,
    ceil,
    floor,
    negative,
    relu,
    round,
    sigmoid,
    sign,
    trunc,
)
from ._language.values import (
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    RoundMode,
    Scalar,
    TensorLocation,
)
from ._runtime.autotune import Autotuner, TuningResult, autotune
from ._runtime.compiled import CompiledKernel
from ._runtime.jit import JitFunction, jit
from ._runtime.profiling import Profile, profile
from ._runtime.targets import Platform, set_target

__version__ = _core.version()

__all__ = [
    "Autotuner",
    "Backend",
    "CompileError",
    "CompiledKernel",
    "ConstExpr",
    "DataType",
    "DistribMode",
    "GlobalAddress",
    "GlobalTensor",
    "JitFunction",
    "KernelFault",
    "LocalTensor",
    "MemoryOverflowError",
    "Platform",
    "Profile",
    "RoundMode",
    "Scalar",
    "SplitMode",
    "TensorLocation",
    "TuningResult",
    "abs",
    "add",
    "all",
    "any",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "associative_scan",
    "atomic_add",
    "atomic_cas",
    "atomic_exchange",
    "atomic_max",
    "atomic_min",
    "autotune",
    "bfloat16",
    "bitcast",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "block_idx",
    "block_num",
    "bool_",
    "broadcast_shapes",
    "broadcast_tensors",
    "broadcast_to",
    "buffer",
    "cast",
    "ceil",
    "ceildiv",
    "clip",
    "concat",
    "copy",
    "copy_in",
    "copy_out",
    "copy_patches",
    "cumprod",
    "cumsum",
    "cv_strategy",
    "device_assert",
    "device_print",
    "div",
    "empty",
    "empty_like",
    "equal",
    "expand_dims",
    "flip",
    "float8_e4m3fn",
    "float8_e5m2",
    "float16",
    "float32",
    "float64",
    "float_",
    "floor",
    "floor_divide",
    "fmod",
    "full",
    "full_like",
    "gather",
    "global_tensor",
    "greater",
    "greater_equal",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "jit",
    "layer_norm",
    "left_shift",
    "less",
    "less_equal",
    "load",
    "mask",
    "matmul",
    "matmul_acc",
    "maximum",
    "mean",
    "minimum",
    "mul",
    "mulhi",
    "negative",
    "not_equal",
    "pow",
    "profile",
    "rand",
    "rand4x",
    "randint",
    "randint4x",
    "randn",
    "randn4x",
    "range",
    "ravel",
    "reduce",
    "reduce_max",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reindex",
    "relu",
    "remainder",
    "reshape",
    "right_shift",
    "rms_norm",
    "round",
    "scatter",
    "set_platform",
    "set_target",
    "sigmoid",
    "sign",
    "softmax",
    "sort",
    "split",
    "squeeze",
    "stack",
    "static_assert",
    "static_print",
    "static_range",
    "store",
    "sub",
    "sub_block_idx",
    "sub_block_num",
    "sync_all",
    "take_along_axis",
    "topk",
    "transpose",
    "true_divide",
    "trunc",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "where",
    "zeros",
    "zeros_acc",
    "zeros_like",
]

if _typing.TYPE_CHECKING:
    import typing_extensions as _extensions

    # Inside a kernel, a `ConstExpr[int]` is an int.
    _T = _extensions.TypeVar("_T", default=_typing.Any)
    ConstExpr: _typing.TypeAlias = _typing.Annotated[_T, "static"]
    # A dtype is a value, and also annotates a scalar or an array. Only `Any` can be all three.
    bool_: _typing.TypeAlias = _typing.Any
    int8: _typing.TypeAlias = _typing.Any
    int16: _typing.TypeAlias = _typing.Any
    int32: _typing.TypeAlias = _typing.Any
    int64: _typing.TypeAlias = _typing.Any
    uint8: _typing.TypeAlias = _typing.Any
    uint16: _typing.TypeAlias = _typing.Any
    uint32: _typing.TypeAlias = _typing.Any
    uint64: _typing.TypeAlias = _typing.Any
    float8_e4m3fn: _typing.TypeAlias = _typing.Any
    float8_e5m2: _typing.TypeAlias = _typing.Any
    float16: _typing.TypeAlias = _typing.Any
    bfloat16: _typing.TypeAlias = _typing.Any
    float32: _typing.TypeAlias = _typing.Any
    float64: _typing.TypeAlias = _typing.Any
    int_: _typing.TypeAlias = _typing.Any
    float_: _typing.TypeAlias = _typing.Any
else:
    from ._compat import float_, int_
    from ._compat import missing_name as __getattr__  # noqa: F401
    from ._constexpr import ConstExpr
    from ._dtypes import (
        bfloat16,
        float8_e4m3fn,
        float8_e5m2,
        float16,
        float32,
        float64,
        int8,
        int16,
        int32,
        int64,
        uint8,
        uint16,
        uint32,
        uint64,
    )
    from ._dtypes import int1 as bool_

    __all__ += [name for name in vars(_functions) if not name.startswith("_")]
