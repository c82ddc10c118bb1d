"""Builds the IR of a kernel for one set of argument types and static values."""

from __future__ import annotations

import functools
import inspect
import os
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _core, _ir
from .._constexpr import ConstExpr
from .._dtypes import DataType, in_memory
from .._errors import CompileError, Message, Span, render
from .._language import blocks, scalars
from .._language.values import ArrayParameter, GlobalAddress, Scalar, Symbolic, describe, is_number
from .captures import Captures
from .function import KernelFunction
from .statements import Frame, with_dtype
from .trace import Trace

MOST_CALL_DEPTH = 64

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class RunTimeParameter(NamedTuple):
    dtype: DataType
    is_array: bool

    def ir_type(self) -> str:
        return f"memref<*x{in_memory(self.dtype)._ir}, 22>" if self.is_array else self.dtype._ir


@dataclass
class TracedKernel:
    module: _core.Builder
    arrays: dict[str, ArrayParameter]
    captures: Captures


def trace_kernel(
    function: KernelFunction,
    parameters: Mapping[str, RunTimeParameter],
    statics: Mapping[str, object],
) -> TracedKernel:
    tree = function._tree
    header = function._span(tree)._replace(end_line=tree.lineno + 1)
    builder = _ir.Builder(_ir.Position(header, None))
    trace = Trace(builder)
    builder.inline = functools.partial(_inline, trace)
    token = _ir.active_builder.set(builder)
    try:
        arrays = _build_kernel(trace, function, parameters, statics)
    except Exception as error:
        raise _located(error, builder.position) from (
            None if isinstance(error, CompileError | RecursionError) else error
        )
    finally:
        _ir.active_builder.reset(token)
        del builder.inline
        for report in builder.reports:
            report()
    return TracedKernel(builder.native, arrays, trace.captures)


def _build_kernel(
    trace: Trace,
    function: KernelFunction,
    parameters: Mapping[str, RunTimeParameter],
    statics: Mapping[str, object],
) -> dict[str, ArrayParameter]:
    builder = trace.builder
    types = [parameter.ir_type() for parameter in parameters.values()]
    body = builder.new_block(types, list(parameters))
    variables = {name: _static(trace.captures, value) for name, value in statics.items()}
    arrays = {}
    for (name, parameter), value in zip(parameters.items(), body.arguments, strict=True):
        if function._dtypes.get(name, parameter.dtype) is not parameter.dtype:
            raise CompileError(
                f"parameter '{name}' is annotated with {function._dtypes[name]}, but got an array "
                f"of {parameter.dtype}"
            )
        if parameter.is_array:
            arrays[name] = ArrayParameter(value, parameter.dtype)
            variables[name] = GlobalAddress(arrays[name])
        else:
            variables[name] = Scalar(value, parameter.dtype)
    start = builder.position
    with builder.inside(body):
        Frame(trace, function, variables).run(caller=None)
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
    if len(call.chain()) > MOST_CALL_DEPTH:
        raise CompileError(f"calls to {name} nest deeper than the limit of {MOST_CALL_DEPTH}")
    try:
        bound = function._signature.bind(*args, **kwargs)
    except TypeError as error:
        raise CompileError(f"cannot call {name}: {error}") from None
    given = set(bound.arguments)
    bound.apply_defaults()
    variables = {}
    for parameter, value in bound.arguments.items():
        kind = function._signature.parameters[parameter].kind
        if kind is inspect.Parameter.VAR_POSITIONAL or kind is inspect.Parameter.VAR_KEYWORD:
            for item in value.values() if isinstance(value, dict) else value:
                trace.captures.use(item)
        elif parameter not in given:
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
    result = Frame(trace, function, variables).run(caller=call)
    trace.builder.position = call
    return result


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
