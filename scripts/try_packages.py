"""Installs Tilewright in each way that users can, outside the checkout, and tries what it got.

    wheel   builds a wheel, and installs it into a new virtual environment
    git     installs the last commit from a git+file:// URL into another
    cmake   runs `cmake --install`, and builds a C++ program with `find_package`

The first two each build the whole project. SKBUILD_* variables reach those builds.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

TYPED_USER = """
import tilewright as tw

def total(tile: tw.LocalTensor, WIDTH: tw.ConstExpr[int]) -> tw.LocalTensor:
    return tw.zeros([WIDTH], tw.float32) + tile
"""


def run(*command: object, cwd: Path, **environment: str) -> str:
    words = [str(word) for word in command]
    print("$", *words, flush=True)
    variables = {**os.environ, "TILEWRIGHT_CACHE_DIR": str(cwd / "cache"), **environment}
    variables.pop("PYTHONPATH", None)
    done = subprocess.run(words, cwd=cwd, env=variables, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}error: the command ended with status {done.returncode}")
    return done.stdout


def try_command(tilewright: Path, folder: Path) -> list[str]:
    """Runs a kernel on every target, and gives their names."""
    listing = run(tilewright, "targets", cwd=folder).splitlines()
    targets = [line.split()[0] for line in listing if not line.startswith(" ")]
    add = ROOT / "examples/ir/add.mlir"
    for target in targets:
        arguments = "x:100xf32", "y:100xf32", "sum:100xf32", 100
        run(tilewright, "run", add, "--target", target, "--out", target, *arguments, cwd=folder)
    run(tilewright, "compile", add, "--emit", "project", "-o", "project", cwd=folder)
    run(tilewright, "cc", "project/kernel.asc", "-o", "project/check", cwd=folder)
    return targets


def try_pip(requirement: object, folder: Path) -> None:
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "--quiet", requirement, cwd=folder)
    readme = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    if not readme:
        sys.exit("error: the README has no Python example")
    (folder / "readme.py").write_text(readme[0])
    for target in try_command(folder / "venv/bin/tilewright", folder):
        run(python, "readme.py", cwd=folder, TILEWRIGHT_TARGET=target)
    (folder / "typed.py").write_text(TYPED_USER)
    run(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--python-executable",
        python,
        "typed.py",
        cwd=folder,
    )


def try_wheel(folder: Path, build: Path) -> None:
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    try_pip(wheel, folder)


def try_git(folder: Path, build: Path) -> None:
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    try_pip(f"git+{ROOT.as_uri()}@{commit}", folder)


def try_cmake(folder: Path, build: Path) -> None:
    run("cmake", "--install", build, "--prefix", folder / "first", cwd=folder)
    prefix = (folder / "first").rename(folder / "moved")
    try_command(prefix / "bin/tilewright", folder)
    consumer = ROOT / "test/package/consumer"
    run("cmake", "-S", consumer, "-B", "consumer", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    run("cmake", "--build", "consumer", cwd=folder)
    run(folder / "consumer/consumer", cwd=folder)


def main() -> None:
    ways = {"cmake": try_cmake, "wheel": try_wheel, "git": try_git}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("way", nargs="*", help="by default, all three")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="for `cmake`")
    options = parser.parse_args()
    if unknown := set(options.way) - ways.keys():
        parser.error(f"unknown way: {', '.join(sorted(unknown))}")
    for way in options.way or ways:
        with tempfile.TemporaryDirectory(prefix="tilewright-") as folder:
            ways[way](Path(folder), options.build.resolve())
        print(f"{way}: works")


if __name__ == "__main__":
    main()
