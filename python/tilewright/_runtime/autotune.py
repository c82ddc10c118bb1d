"""`autotune`: launches a kernel with the fastest of several configurations."""

from __future__ import annotations

import functools
import json
import os
import platform
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _core
from .._errors import CompileError, KernelFault, MemoryOverflowError
from .._frontend.keys import freeze
from .compiled import CompiledKernel
from .grid import Blocks, Grid, grid_of
from .jit import Call, JitFunction
from .trials import Outcome, SavedArguments, Trial

if TYPE_CHECKING:
    from concurrent.futures import Executor

Config = dict[str, Any]


@dataclass(frozen=True)
class TuningResult:
    """How one configuration did."""

    config: Config
    #: Modelled on Ascend targets, and the median of the measured times elsewhere.
    microseconds: float | None
    #: The overflow for which the configuration was skipped.
    error: str | None = None


class _Candidate(NamedTuple):
    call: Call
    program: _core.Program
    trial: Trial
    #: Names the outcome in the disk cache.
    key: list[str]


class Autotuner:
    """A kernel with several configurations. Launch it as the kernel itself."""

    def __init__(
        self,
        kernel: JitFunction,
        configs: Sequence[Mapping[str, Any]],
        runs: int,
        warmups: int,
        before_launch: Callable[[], object] | None,
        profile_path: str | os.PathLike[str] | None,
        executor: Executor | None,
        progress: bool,
    ) -> None:
        if not isinstance(kernel, JitFunction):
            raise TypeError("@autotune goes above @jit")
        if runs < 1 or warmups < 0:
            raise ValueError("autotune needs at least 1 run, and no negative count of warm-ups")
        functools.update_wrapper(self, kernel.fn)
        self.kernel = kernel
        self.configs = [self._checked(config) for config in configs]
        if not self.configs:
            raise TypeError("autotune needs at least one configuration")
        self.executor = executor
        #: How each configuration did for the latest launch's kind of arguments.
        self.results: list[TuningResult] = []
        self._runs, self._warmups = runs, warmups
        self._before_launch = before_launch
        self._profile_path = profile_path
        self._progress = progress
        self._pinned: Config | None = None
        self._remembered: dict[Hashable, list[TuningResult]] = {}
        self._lock = threading.RLock()
        _tuners.add(self)

    @property
    def best_result(self) -> TuningResult | None:
        """The fastest of `results`."""
        timed = [result for result in self.results if result.microseconds is not None]
        return min(timed, key=lambda result: result.microseconds or 0, default=None)

    def pin_config(self, config: Mapping[str, Any] | None, prune: bool = False) -> None:
        """Launches with `config` from now on, or tunes again if it is None.

        `prune` also forgets every other configuration, and its results.
        """
        with self._lock:
            self._pinned = None if config is None else self._checked(config)
            if prune and self._pinned is not None:
                self.configs = [self._pinned]
                self.results = [result for result in self.results if result.config == config]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.kernel(*args, **kwargs)

    def __getitem__(self, blocks: Blocks) -> Callable[..., None]:
        return functools.partial(_core.call_eagerly, self._launch, blocks)

    def compile(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """Compiles the pinned configuration, or else the best of the latest launch."""
        best = self.best_result
        config = best.config if best and self._pinned is None else self._pinned
        if config is None:
            raise RuntimeError("launch the kernel or call pin_config, to choose what to compile")
        return self.kernel.compile(*args, **kwargs, **config)

    def _launch(self, blocks: Blocks, /, *args: Any, **kwargs: Any) -> None:
        def reads_axes() -> bool:
            call = self.kernel._bind(args, kwargs | (self._pinned or self.configs[0]))
            return self.kernel._trace(call).takes_grid

        if grid := grid_of(blocks, reads_axes):
            self.kernel[blocks](*args, **kwargs, **self._choose(grid, args, kwargs))

    def _checked(self, config: object) -> Config:
        if not isinstance(config, Mapping):
            raise TypeError(f"a configuration is a dict of statics and options, but got {config!r}")
        for name in config:
            is_parameter = name in self.kernel._signature.parameters
            if not (name in self.kernel._static_types if is_parameter else _core.is_option(name)):
                raise TypeError(
                    f"a configuration sets '{name}', which is neither a ConstExpr parameter of "
                    f"{self.kernel.fn.__name__} nor an option"
                )
        return dict(config)

    def _choose(self, grid: Grid, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Config:
        with self._lock:
            if self._pinned is not None:
                return self._pinned
            if given := sorted(kwargs.keys() & {name for c in self.configs for name in c}):
                raise TypeError(f"'{given[0]}' is tuned, so a launch cannot set it; see pin_config")
            call = self.kernel._bind(args, kwargs | self.configs[0])
            key = grid, freeze([self.configs, call.statics, call.options.settings])
            kind = key, tuple(self._kind_of(*argument) for argument in call.run_time.items())
            if kind not in self._remembered:
                self._remembered[kind] = self._tune(grid, args, kwargs)
            self.results = self._remembered[kind]
            if best := self.best_result:
                return best.config
            raise MemoryOverflowError(
                f"{self.results[0].error}\nnote: every configuration overflows"
            )

    def _kind_of(self, name: str, value: Any) -> Hashable:
        """An argument's type and its size to a power of two: a new kind is tuned anew."""
        argument = self.kernel._describe(name, value)
        is_size = not argument.has_address and argument.dtype.startswith("i")
        sizes = [int(value)] if is_size else [argument.size, *argument.shape]
        return argument.dtype, *(size.bit_length() for size in sizes)

    def _tune(
        self, grid: Grid, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> list[TuningResult]:
        from tqdm import tqdm

        output = self._plan_output()
        calls = [self.kernel._bind(args, kwargs | config) for config in self.configs]
        candidates = [self._candidate(call, grid) for call in calls]
        outcomes = {at: known for at, c in enumerate(candidates) if (known := _recall(c))}
        untried = {at: c for at, c in enumerate(candidates) if at not in outcomes}
        with tqdm(
            desc=f"tuning {self.kernel.fn.__name__}",
            total=len(candidates),
            initial=len(outcomes),
            unit="config",
            disable=not (self._progress and untried),
        ) as bar:
            for at, outcome in self._try(untried):
                outcomes[at] = outcome
                if not candidates[at].call.options.always_compile:
                    _core.cache_put(candidates[at].key, json.dumps(outcome))
                bar.update()
        results = [TuningResult(config, *outcomes[at]) for at, config in enumerate(self.configs)]
        if output:
            rows = [vars(result) for result in results]
            output.write(json.dumps(rows, indent=2, default=repr) + "\n")
        return results

    def _candidate(self, call: Call, grid: Grid) -> _Candidate:
        program = _core.Program.create(self.kernel._trace(call).module, call.options.settings)
        trial = Trial(grid, self._runs, self._warmups, _core.is_modelled(program.target))
        described = [(_core.describe(value), value) for value in call.run_time.values()]
        sizes = [(a.shape, a.strides) if a.shape else value for a, value in described]
        machine = "" if trial.is_modelled else f"{platform.node()} {_core.default_threads()}"
        key = ["trial", program.tile_ir, repr([call.options.settings, trial, sizes]), machine]
        return _Candidate(call, program, trial, key)

    def _arguments(self, call: Call, saved: SavedArguments | None) -> SavedArguments:
        if self._before_launch:
            self._before_launch()
        elif saved:
            return saved
        return SavedArguments(list(call.run_time.values()))

    def _try(self, candidates: Mapping[int, _Candidate]) -> Iterator[tuple[int, Outcome]]:
        from concurrent.futures import as_completed

        saved = None
        futures = {}
        try:
            for at, (call, program, trial, _) in candidates.items():
                saved = self._arguments(call, saved)
                if self.executor is None:
                    yield at, trial.run(program, saved)
                else:
                    ir, settings = program.tile_ir, call.options.settings
                    future = self.executor.submit(trial.run_from_text, ir, settings, saved)
                    futures[future] = at, saved
            for future in as_completed(futures):
                at, saved = futures[future]
                if isinstance(future.exception(), CompileError | KernelFault):
                    # Only here is the source at hand, for an error that shows its line.
                    yield at, candidates[at].trial.run(candidates[at].program, saved)
                else:
                    yield at, future.result()
        finally:
            for future in futures:
                future.cancel()

    def _plan_output(self) -> _core.Output | None:
        if self._profile_path is None:
            return None
        path = Path(self._profile_path, f"{self.kernel.fn.__name__}.json")
        return _core.Output(os.fsencode(path), is_named=False)


_tuners: weakref.WeakSet[Autotuner] = weakref.WeakSet()


def _unlock_tuners() -> None:
    """A thread that was tuning is not in a forked child."""
    for tuner in _tuners:
        tuner._lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_tuners)


def _recall(candidate: _Candidate) -> Outcome | None:
    stored = None if candidate.call.options.always_compile else _core.cache_get(candidate.key)
    return Outcome(*json.loads(stored)) if stored else None


def autotune(
    *configs: Mapping[str, Any],
    runs: int = 4,
    warmups: int = 1,
    before_launch: Callable[[], object] | None = None,
    profile_path: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Callable[[JitFunction], Autotuner]:
    """Above `@jit`: tries each dict of statics and options, and launches with the fastest.

    Trials run on copies of the arguments, on `executor` if there is one. `before_launch` is
    called before each configuration's copies are taken. `profile_path` names a folder for the
    results. Times are modelled on Ascend targets; elsewhere `runs` follow `warmups`.
    """
    return lambda kernel: Autotuner(
        kernel, configs, runs, warmups, before_launch, profile_path, executor, progress
    )
