"""Runs the benchmarks, each in a process of its own, and prints their Markdown tables.

A topic is a script in this folder whose name does not start with an underscore.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def main() -> int:
    topics = [path.stem for path in sorted(FOLDER.glob("[!_]*.py")) if path.name != "run.py"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topic", nargs="*", help=f"any of {', '.join(topics)}; by default all")
    chosen = parser.parse_args().topic or topics
    if unknown := [topic for topic in chosen if topic not in topics]:
        parser.error(f"unknown topic '{unknown[0]}'; the topics are {', '.join(topics)}")

    # The benchmarks measure the examples' own kernels.
    examples = FOLDER.parent / "examples"
    search = [str(examples), str(examples / "language_model")]
    search += filter(None, [os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search)}
    environment["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    failed = [
        topic
        for topic in chosen
        if subprocess.run([sys.executable, FOLDER / f"{topic}.py"], env=environment).returncode
    ]
    if failed:
        print(f"error: these benchmarks failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
