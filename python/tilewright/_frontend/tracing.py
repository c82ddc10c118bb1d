"""Builds the IR of a kernel for one set of argument types and static values."""

from __future__ import annotations

import functools
import os
import traceback
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import _core, _ir
from .._constexpr import ConstExpr
from .._dtypes import BY_IR_NAME, in_memory, int32, int64
from .._errors import CompileError, Message, Span, render
from .._language import blocks, scalars
from .._language.arrays import AddressNeeded
from .._language.values import (
    ArrayOfRankZero,
    ArrayParameter,
    GlobalAddress,
    Scalar,
    Symbolic,
    describe,
    is_number,
)
from . import closures
from .captures import Captures
from .function import KernelFunction
from .statements import Frame, with_dtype
from .trace import Trace

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


@dataclass
class TracedKernel:
    module: _core.Builder
    arrays: dict[str, ArrayParameter]
    captures: Captures
    takes_grid: bool


def trace_kernel(
    function: KernelFunction,
    parameters: Mapping[str, _core.Argument],
    statics: Mapping[str, object],
) -> TracedKernel:
    arrays = {name for name, argument in parameters.items() if argument.shape}
    while True:
        try:
            return _trace(function, parameters, arrays, statics)
        except AddressNeeded as needed:
            arrays.update(needed.args)


def _trace(
    function: KernelFunction,
    parameters: Mapping[str, _core.Argument],
    array_names: Container[str],
    statics: Mapping[str, object],
) -> TracedKernel:
    tree = function._tree
    header = function._span(tree)._replace(end_line=tree.lineno + 1)
    builder = _ir.Builder(_ir.Position(header, None))
    trace = Trace(builder)
    builder.inline = functools.partial(_inline, trace)
    token = _ir.active_builder.set(builder)
    try:
        arrays = _build_kernel(trace, function, parameters, array_names, statics)
    except AddressNeeded:
        builder.reports.clear()
        raise
    except Exception as error:
        raise _located(error, builder.position) from (
            None if isinstance(error, CompileError | RecursionError) else error
        )
    finally:
        _ir.active_builder.reset(token)
        del builder.inline
        for report in builder.reports:
            report()
    return TracedKernel(builder.native, arrays, trace.captures, bool(builder.grid))


def _build_kernel(
    trace: Trace,
    function: KernelFunction,
    parameters: Mapping[str, _core.Argument],
    array_names: Container[str],
    statics: Mapping[str, object],
) -> dict[str, ArrayParameter]:
    builder = trace.builder
    dtypes = {name: BY_IR_NAME[argument.dtype] for name, argument in parameters.items()}
    types = [
        f"memref<*x{in_memory(dtype)._ir}, 22>" if name in array_names else dtype._ir
        for name, dtype in dtypes.items()
    ]
    body = builder.new_block(types, list(parameters))
    variables = {name: _static(trace.captures, value) for name, value in statics.items()}
    arrays: dict[str, ArrayParameter] = {}
    for (name, given), value in zip(parameters.items(), body.arguments, strict=True):
        dtype = dtypes[name]
        if function._dtypes.get(name, dtype) is not dtype:
            raise CompileError(
                f"parameter '{name}' is annotated with {function._dtypes[name]}, but got an array "
                f"of {dtype}"
            )
        if name in array_names:
            layout = len(given.shape), given.is_strided, int64 if given.is_wide else int32
            closest = given.closest_axis, given.closest_stride
            arrays[name] = array = ArrayParameter(name, len(arrays), value, dtype, *layout, closest)
            variables[name] = GlobalAddress((array,), array.number)
        elif given.has_address:
            variables[name] = ArrayOfRankZero(value, dtype, name)
        else:
            variables[name] = Scalar(value, dtype)
    start = builder.position
    with builder.inside(body):
        Frame(trace, function, variables).run(function._tree.body, caller=None)
        builder.position = start
        _ir.effect("func.return")
    blocks.finish_grid(body)
    attributes = {
        "sym_name": _ir.text(function.fn.__name__),
        "function_type": f"({', '.join(value.type for value in body.arguments)}) -> ()",
        "ascendc.aicore": "unit",
        "ascendc.global": "unit",
    }
    with builder.inside(_ir.Block(builder.native.module_body)):
        builder.create("func.func", attributes=attributes, regions=[body])
    return arrays


def _static(captures: Captures, value: Any) -> Any:
    """A static argument. The kernel may change its lists and dicts, but not the caller's."""
    if type(value) is list:
        return [captures.use(_static(captures, item)) for item in value]
    if type(value) is dict:
        return {key: captures.use(_static(captures, item)) for key, item in value.items()}
    return captures.enter(value)


def _inline(
    trace: Trace, function: KernelFunction, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    call = trace.builder.position
    name = function.fn.__name__
    bound = closures.bind(function._signature, name, args, kwargs)
    given = set(bound.arguments)
    bound.apply_defaults()
    variables = {}
    for parameter, value in bound.arguments.items():
        kind = function._signature.parameters[parameter].kind
        if not trace.captures.use_if_packed(kind, value) and parameter not in given:
            trace.captures.enter(value)
        if parameter in function._static_types and isinstance(value, Symbolic):
            raise CompileError(
                f"parameter '{parameter}' of {name} is a ConstExpr, but got {describe(value)}"
            )
        if parameter in function._static_types or isinstance(value, ConstExpr):
            value = function._check_static(parameter, trace.captures.use(value))
        elif parameter in function._dtypes:
            value = with_dtype(value, function._dtypes[parameter], f"parameter '{parameter}'")
        elif is_number(value):
            value = scalars.convert(value, scalars.dtype_of(value))
        variables[parameter] = value
    return Frame(trace, function, variables).run(function._tree.body, call)


def _located(error: Exception, position: _ir.Position) -> CompileError:
    """The error at the line being interpreted, below the lines of any plain callable."""
    if isinstance(error, RecursionError):
        text = "the kernel's calls or expressions nest deeper than Python's recursion limit"
    elif isinstance(error, CompileError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    plain_calls: list[Span] = []
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename.startswith(os.path.dirname(__file__)):
            break
        if not frame.filename.startswith(_PACKAGE) and frame.lineno:
            columns = (frame.colno or 0) + 1, (frame.end_colno or 0) + 1
            end_line = frame.end_lineno or frame.lineno
            plain_calls.append(Span(frame.filename, frame.lineno, columns[0], end_line, columns[1]))
    return CompileError(render([Message(text, plain_calls + position.chain())]))
