"""`jit`: launches a kernel, and builds a program for each new kind of call.

A repeat launch stays in the extension's `dispatch`, which reads `LaunchSite` and `Specialization`
by position. Only a first launch, a profiled one or a mistake comes here.
"""

from __future__ import annotations

import functools
import itertools
import sys
import warnings
from collections.abc import Callable, Hashable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, overload

from .. import _core, _dtypes, _ir
from .._constexpr import ConstExpr
from .._errors import CompileError, Message, render
from .._frontend.function import KernelFunction
from .._frontend.keys import freeze
from .._frontend.tracing import TracedKernel, trace_kernel
from .compiled import CompiledKernel
from .grid import Blocks, grid_of
from .options import Options
from .profiling import active_profile

if TYPE_CHECKING:
    import typing_extensions

    Result = typing_extensions.TypeVar("Result", covariant=True, default=Any)
else:
    Result = TypeVar("Result")

#: A kernel keeps this many programs in memory, and drops the oldest.
_MOST_SPECIALIZATIONS = 256


class Specialization(NamedTuple):
    program: _core.Program
    bindings: tuple[object, ...]
    missing: object
    unchanged: Callable[[], bool] | None


class LaunchSite(NamedTuple):
    names: tuple[str, ...]
    positional_count: int
    defaults: dict[str, object]
    is_static: tuple[bool, ...]
    #: For a parameter with a dtype: a type whose values all have it, and what converts the others.
    conversions: tuple[tuple[type | None, Callable[[object], object]] | None, ...]
    #: For each parameter, whether any trace has depended on the rank of its array.
    reads_layout: bytearray
    specializations: dict[bytes, Specialization]
    identify: Callable[[object], int]
    launch_slowly: Callable[[object, tuple[object, ...], dict[str, object]], None]
    const_expr: type
    profile: ContextVar[Any]


class Call(NamedTuple):
    """One call's arguments, sorted by their part in it."""

    run_time: dict[str, object]
    statics: dict[str, object]
    options: Options


class JitFunction(KernelFunction, Generic[Result]):
    """A kernel. Launch it with `kernel[blocks](...)`, or call it from another kernel."""

    def __init__(self, fn: Callable[..., Any], options: Mapping[str, object]) -> None:
        super().__init__(fn)
        Options({"target": _core.targets()[0][0], **options})
        self._options = dict(options)
        self._static_ids: dict[Hashable, int] = {}
        self._id_counter = itertools.count()

    if TYPE_CHECKING:

        def __call__(self, /, *args: Any, **kwargs: Any) -> Result: ...

    def __repr__(self) -> str:
        return f"<jit function {self.fn.__qualname__}>"

    def __reduce__(self) -> str:
        return self.fn.__qualname__

    def __getitem__(self, blocks: Blocks) -> Callable[..., None]:
        """The launcher for this many blocks, or this grid of them; None means one for each core."""
        return functools.partial(_core.dispatch, self._site, blocks)

    def compile(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """Compiles for the arguments and options of a launch, and runs nothing."""
        call = self._bind(args, kwargs)
        return CompiledKernel(self._program(call, args, kwargs), list(call.run_time.values()))

    @functools.cached_property
    def _site(self) -> LaunchSite:
        parameters = self._signature.parameters.values()
        for parameter in parameters:
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise TypeError(f"a kernel cannot take {parameter}, though a helper can")
            # A parameter hides any other option, so that a new option never breaks a kernel.
            if _core.is_pyasc_option(parameter.name):
                raise TypeError(
                    f"parameter '{parameter.name}' of {self.fn.__name__} has the name of a launch "
                    "option; rename it"
                )
        return LaunchSite(
            names=tuple(sys.intern(parameter.name) for parameter in parameters),
            positional_count=sum(p.kind is not p.KEYWORD_ONLY for p in parameters),
            defaults={p.name: p.default for p in parameters if p.default is not p.empty},
            is_static=tuple(parameter.name in self._static_types for parameter in parameters),
            conversions=tuple(self._conversion(parameter.name) for parameter in parameters),
            reads_layout=bytearray(len(parameters)),
            specializations={},
            identify=self._identify,
            launch_slowly=self._launch_slowly,
            const_expr=ConstExpr,
            profile=active_profile,
        )

    def _conversion(self, name: str) -> tuple[type | None, Callable[[object], object]] | None:
        if name not in self._dtypes:
            return None
        exact = float if self._dtypes[name] is _dtypes.float32 else None
        return exact, functools.partial(self._with_dtype, name)

    def _identify(self, static: object) -> int:
        """A number that stands for a static value in keys."""
        if len(self._static_ids) > 16 * _MOST_SPECIALIZATIONS:
            self._static_ids.clear()
        return self._static_ids.setdefault(freeze(static), next(self._id_counter))

    def _launch_slowly(
        self, blocks: object, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> None:
        if _ir.active_builder.get() is not None:
            raise CompileError(f"a kernel cannot launch another: call {self.fn.__name__}(...)")
        call = self._bind(args, kwargs)
        grid = grid_of(blocks, lambda: self._program(call, args, kwargs).takes_grid)
        if grid is None:
            return
        program, values = self._program(call, args, kwargs), list(call.run_time.values())
        if profile := active_profile.get():
            profile._launch(program, values, grid)
        else:
            program.launch(values, grid)

    def _bind(self, args: tuple[object, ...], kwargs: Mapping[str, object]) -> Call:
        names = self._site.names
        options = {name: value for name, value in kwargs.items() if name not in names}
        try:
            checked = Options(self._options | options)
            bound = self._signature.bind(*args, **{k: kwargs[k] for k in kwargs if k in names})
        except TypeError as error:
            raise TypeError(f"{self.fn.__name__}: {error}") from None
        bound.apply_defaults()
        call = Call({}, {}, checked)
        for name, value in bound.arguments.items():
            if name in self._static_types or isinstance(value, ConstExpr):
                call.statics[name] = self._check_static(name, value)
            elif value is None:
                call.statics[name] = None
            else:
                call.run_time[name] = (
                    self._with_dtype(name, value) if name in self._dtypes else value
                )
        return call

    def _program(
        self, call: Call, args: tuple[object, ...], kwargs: Mapping[str, object]
    ) -> _core.Program:
        known = self._site.specializations
        key = None if call.options.always_compile else _core.key_of(self._site, *args, **kwargs)
        found = known.get(key) if key else None
        if found and _core.is_current(found):
            return found.program
        traced = self._trace(call)
        program = _core.Program.create(traced.module, call.options.settings)
        if found and found.program.tile_ir == program.tile_ir:
            program = found.program
        else:
            kernel = program.compile(list(call.run_time.values()))
            for warning in kernel.warnings:
                warnings.warn(render([warning]), stacklevel=3)
            for remark in kernel.remarks if call.options.remarks else ():
                print(f"remark: {render([remark])}", file=sys.stderr)
        # The trace may have shown that more of the arguments matters.
        if key and (key := _core.key_of(self._site, *args, **kwargs)):
            known[key] = Specialization(program, *traced.captures.guards())
            for oldest in list(known)[:-_MOST_SPECIALIZATIONS]:
                known.pop(oldest, None)
        return program

    def _trace(self, call: Call) -> TracedKernel:
        described = {name: self._describe(name, value) for name, value in call.run_time.items()}
        traced = trace_kernel(self, described, call.statics)
        for name, array in traced.arrays.items():
            if array.given or not array.rank:
                self._site.reads_layout[self._site.names.index(name)] = True
            if described[name].is_strided and array.viewed_dense_at:
                problem = (
                    "is a strided view, but the kernel takes it for contiguous; give "
                    "global_tensor its own `.strides` or no shape, or pass a contiguous copy"
                )
                raise ArgumentError(self._blame(name, problem, array.viewed_dense_at))
            if array.written_at and not described[name].is_writable:
                state = "gives only a copy of itself" if described[name].is_copy else "is read-only"
                problem = f"{state}, but the kernel writes it"
                raise ArgumentError(self._blame(name, problem, array.written_at))
        return traced

    def _describe(self, name: str, value: object) -> _core.Argument:
        try:
            return _core.describe(value)
        except TypeError as problem:
            kind = f"{getattr(value, 'dtype', '')} {type(value).__name__}".strip()
            raise ArgumentError(self._blame(name, f"({kind}) {problem}")) from None

    def _blame(self, name: str, problem: str, position: _ir.Position | None = None) -> str:
        text = f"argument '{name}' of {self.fn.__name__} {problem}"
        return render([Message(text, position.chain() if position else ())])


class ArgumentError(TypeError, ValueError):
    """A value cannot be passed to a kernel, because of its type or of its layout."""


@overload
def jit(fn: Callable[..., Result], /, **options: object) -> JitFunction[Result]: ...
@overload
def jit(**options: object) -> Callable[[Callable[..., Result]], JitFunction[Result]]: ...
def jit(fn: Callable[..., Any] | None = None, /, **options: object) -> Any:
    """Makes a function a kernel. `options` are the defaults of its launches."""
    if fn is None:
        return lambda fn: JitFunction(fn, options)
    return JitFunction(fn, options)
