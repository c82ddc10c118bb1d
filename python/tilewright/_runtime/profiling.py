"""`profile`: the modelled time of the launches inside a `with`."""

from __future__ import annotations

import json
import linecache
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from .. import _core
from .grid import Grid

#: Past this much trace, a profile keeps only the figures of further launches.
_MOST_TRACE_BYTES = 256 << 20
#: What `print` shows at most.
_SHOWN_KERNELS, _SHOWN_LINES = 8, 5


def _describe(report: dict[str, Any]) -> Iterator[str]:
    least = report["least_cycles"] / report["cycles"]
    yield report["bound"]
    yield f"Its products, and moving each byte once, need {least:.0%} of its time."
    for line in report["lines"][:_SHOWN_LINES]:
        place = f"{Path(line['file']).name}:{line['line']}" if line["line"] else "generated code"
        source = linecache.getline(line["file"], line["line"]).strip()
        share = line["cycles"] / report["cycles"]
        yield f"{share:4.0%} {line['pipe']:4} {place}  {source}".rstrip()
        for found in line["findings"]:
            yield f"          {found['cause']}: {found['detail']}"
            yield f"          to try: {found['advice']}"


class Profile:
    """What the launches inside `with profile()` took, one after the other, in modelled time."""

    def __init__(self, outer: Profile | None) -> None:
        #: One for each launch, as `tilewright run --report` writes it.
        self.reports: list[dict[str, Any]] = []
        self._outer = outer
        #: Each trace, with the microsecond at which its launch starts.
        self._traces: list[tuple[float, str]] = []
        self._trace_bytes = 0
        self._elapsed = 0.0
        self._longest = -1.0, ""

    def __str__(self) -> str:
        """Each kernel's costliest lines in its longest launch, with the changes to try."""
        launches: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for report in self.reports:
            if "cycles" in report:
                launches.setdefault((report["kernel"], report["target"]), []).append(report)
        totals = Counter({key: sum(r["microseconds"] for r in of) for key, of in launches.items()})
        lines = []
        for (kernel, target), total in totals.most_common(_SHOWN_KERNELS):
            reports = launches[kernel, target]
            count = f" in {len(reports)} launches; of the longest:" * (len(reports) > 1)
            lines.append(f"{kernel} on {target}: {total:.1f} µs, modelled{count}")
            lines += [f"  {line}" for line in _describe(max(reports, key=lambda r: r["cycles"]))]
        if len(totals) > _SHOWN_KERNELS:
            lines.append(f"and {len(totals) - _SHOWN_KERNELS} shorter kernels")
        return "\n".join(lines) or "no launch with a modelled time"

    @property
    def cycles(self) -> int:
        return sum(self._modelled("cycles"))

    @property
    def microseconds(self) -> float:
        return float(sum(self._modelled("microseconds")))

    @property
    def pipes(self) -> dict[str, int]:
        """The cycles for which each pipe of the busiest core was at work."""
        total: Counter[str] = Counter()
        for pipes in self._modelled("pipes"):
            total.update(pipes)
        return dict(total)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.json` trace of all launches, or an `.html` page on the longest."""
        path = Path(path)
        if path.suffix.lower() not in (".json", ".html"):
            raise ValueError(f"a profile is saved as .json or .html, but got '{path.name}'")
        if not self._modelled("cycles"):
            raise RuntimeError("no kernel was launched inside this profile")
        text = self._longest[1] if path.suffix.lower() == ".html" else self._joined_trace()
        _core.Output(os.fsencode(path), is_named=True).write(text)

    def _modelled(self, entry: str) -> list[Any]:
        for report in self.reports:
            if entry not in report:
                raise RuntimeError(
                    f"a launch on '{report['target']}' has no modelled time; "
                    "profile an Ascend target, or time this one with `timeit`"
                )
        return [report[entry] for report in self.reports]

    def _joined_trace(self) -> str:
        joined = json.loads(self._traces[0][1])
        for start, text in self._traces[1:]:
            for event in json.loads(text)["traceEvents"]:
                if "ts" in event:
                    event["ts"] += start
                joined["traceEvents"].append(event)
        return json.dumps(joined)

    def _launch(self, program: _core.Program, values: Sequence[object], grid: Grid) -> None:
        report, trace, page = program.profile(values, grid, True)
        profile: Profile | None = self
        while profile:
            profile._record(json.loads(report), trace, page)
            profile = profile._outer

    def _record(self, report: dict[str, Any], trace: str, page: str) -> None:
        self.reports.append(report)
        if self._trace_bytes < _MOST_TRACE_BYTES:
            self._traces.append((self._elapsed, trace))
            self._trace_bytes += len(trace)
        microseconds = report.get("microseconds", 0)
        self._elapsed += microseconds
        if microseconds >= self._longest[0]:
            self._longest = microseconds, page


active_profile: ContextVar[Profile | None] = ContextVar("active_profile", default=None)


@contextmanager
def profile() -> Iterator[Profile]:
    """For `with`: models the time of the Ascend launches that this thread makes inside it."""
    measured = Profile(active_profile.get())
    token = active_profile.set(measured)
    try:
        yield measured
    finally:
        active_profile.reset(token)
