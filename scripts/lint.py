"""Runs the layer check, clang-format, ruff, mypy and clang-tidy, and fails if any objects."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def git_paths(*arguments: str) -> list[Path]:
    listing = subprocess.check_output(["git", arguments[0], "-z", *arguments[1:]], cwd=ROOT)
    paths = (ROOT / os.fsdecode(name) for name in listing.split(b"\0") if name)
    return [path for path in paths if path.is_file()]


def llvm_tool(name: str) -> str:
    found = shutil.which(f"{name}-22") or shutil.which(name)
    if found is None:
        sys.exit(f"error: `{name}` is missing: install version 22.")
    return found


def passes(*command: str | Path) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def tidy_passes(build: Path, sources: list[Path]) -> bool:
    """Skips a file that has passed since the build last compiled it."""
    if not passes("cmake", "--build", build, "--target", "tidy-own-code"):
        return False
    tidy = llvm_tool("clang-tidy"), f"--load={build / 'lib' / 'libtidy-own-code.so'}"
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        objects[Path(entry["file"]).resolve()] = build / words[words.index("-o") + 1]

    def is_tidy(source: Path) -> bool:
        stamp = build / "tidied" / source.relative_to(ROOT)
        inputs = [source, objects[source], ROOT / ".clang-tidy"]
        if stamp.exists() and all(
            path.stat().st_mtime < stamp.stat().st_mtime for path in inputs if path.exists()
        ):
            return True
        if not passes(*tidy, "--quiet", "-p", build, source):
            return False
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.touch()
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(is_tidy, [source for source in sources if source in objects])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()

    sources = git_paths("ls-files", "--cached", "--others", "--exclude-standard", "*.cpp", "*.h")
    python = sys.executable
    results = {
        "layers": passes(python, ROOT / "scripts" / "check_layers.py"),
        "clang-format": passes(llvm_tool("clang-format"), "--dry-run", "--Werror", *sources),
        "ruff check": passes(python, "-m", "ruff", "check"),
        "ruff format": passes(python, "-m", "ruff", "format", "--check"),
        "mypy": passes(python, "-m", "mypy"),
        "clang-tidy": tidy_passes(options.build.resolve(), sources),
    }
    for linter, passed in results.items():
        print(f"{linter}: {'ok' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
