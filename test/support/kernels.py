"""Compiles tile IR text, and runs it on NumPy arrays, through the command line."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

from support.tools import tilewright

DTYPES = {
    "i8": np.dtype(np.int8),
    "i16": np.dtype(np.int16),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "ui8": np.dtype(np.uint8),
    "ui16": np.dtype(np.uint16),
    "ui32": np.dtype(np.uint32),
    "ui64": np.dtype(np.uint64),
    "f8E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
}


class Failed(Exception):
    """The command failed; the text is its standard error."""


class Refused(Failed):
    """Exit status 1."""


class Faulted(Failed):
    """Exit status 3."""


@dataclass
class Launch:
    stdout: str
    stderr: str
    report: dict | None


def _invoke(command, ir, options, words):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    is_file = isinstance(ir, Path)
    result = tilewright(
        command, ir if is_file else "-", *flags, *words, input="" if is_file else ir
    )
    if result.returncode != 0:
        error = {1: Refused, 3: Faulted}.get(result.returncode, Failed)
        raise error(f"{result.stderr}(exit status {result.returncode})")
    return result


def compile_ir(ir, **options):
    """What `tilewright compile` prints for IR text or a path, such as with `emit="mlir"`."""
    if "no_alias" in options:
        options["no_alias"] = str(options["no_alias"]).lower()
    return _invoke("compile", ir, options, []).stdout


def run(ir, *arguments, report=False, **options):
    """Runs IR text or a path, and updates the array arguments in place.

    The options are those of `tilewright run`, with underscores: `target`, `blocks`, `kernel`
    and so on. An array that is passed twice aliases itself.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files, words = {}, []
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                file, _ = files.setdefault(id(argument), (folder / f"arg{index}.npy", argument))
                np.save(file, argument)
                words.append(file)
            else:
                words.append(argument.item() if isinstance(argument, np.generic) else argument)

        options = {"out": folder / "out", "verify_each": True} | options
        if report:
            options["report"] = folder / "report.json"
        result = _invoke("run", ir, options, ["--", *words])

        if not options.get("timing_only"):
            for file, array in files.values():
                saved = np.load(folder / "out" / file.name).view(array.dtype)
                if array.flags.writeable:
                    array[...] = saved
        parsed = json.loads(options["report"].read_text()) if report else None
        return Launch(result.stdout, result.stderr, parsed)
