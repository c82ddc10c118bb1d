"""Runs clang-format, ruff, mypy and clang-tidy, and fails if any of them objects."""

import argparse
import json
import os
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
    commands = json.loads((build / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).resolve() for command in commands}
    tidy = llvm_tool("clang-tidy")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(
            lambda source: passes(tidy, "--quiet", "-p", build, source),
            [source for source in sources if source in compiled],
        )
        return all(list(results))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument(
        "--tidy-since", metavar="REVISION", help="tidy only the files changed since then"
    )
    options = parser.parse_args()

    sources = git_paths("ls-files", "--cached", "--others", "--exclude-standard", "*.cpp", "*.h")
    to_tidy = sources
    if options.tidy_since:
        to_tidy = git_paths("diff", "--name-only", options.tidy_since, "--", "*.cpp")

    python = sys.executable
    results = {
        "clang-format": passes(llvm_tool("clang-format"), "--dry-run", "--Werror", *sources),
        "ruff check": passes(python, "-m", "ruff", "check"),
        "ruff format": passes(python, "-m", "ruff", "format", "--check"),
        "mypy": passes(python, "-m", "mypy"),
        "clang-tidy": tidy_passes(options.build.resolve(), to_tidy),
    }
    for linter, passed in results.items():
        print(f"{linter}: {'ok' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
