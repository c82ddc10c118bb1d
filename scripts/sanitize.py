"""Builds with a sanitizer, in a folder under the build's, and runs the tests or the fuzzers."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FUZZERS = ["npy", "arguments", "launches", "ir"]

ASAN_OPTIONS = [
    # MLIR's libraries are not instrumented, so they would not undo the poison that their inline
    # code applies in ours, and they keep some memory until exit.
    "allow_user_poisoning=0",
    "detect_container_overflow=0",
    "detect_leaks=0",
    # The simulator's fibres move between threads.
    "detect_stack_use_after_return=0",
    "exitcode=99",
]
SETTINGS = {
    "ASAN_OPTIONS": ":".join(ASAN_OPTIONS),
    "UBSAN_OPTIONS": "print_stacktrace=1:exitcode=99",
    # LLVM's crash recovery jumps out of a signal handler, which ThreadSanitizer does not see.
    "TSAN_OPTIONS": "halt_on_error=1:report_signal_unsafe=0:exitcode=99",
}
# The tests that reach the compiler and the runtimes through programs, not through Python's module.
EXAMPLE_TESTS = ["test/e2e/tools/test_examples.py", "-k", "not test_the_demo"]
ADDRESS_TESTS = [
    "test/fuzz",
    "test/e2e/ops/test_ops.py::test_ops",
    "test/e2e/tools/test_command_line.py",
    "test/e2e/tools/test_files.py",
    *EXAMPLE_TESTS,
]
THREAD_TESTS = ["test/e2e/ops/test_ops.py::test_on_several_threads", *EXAMPLE_TESTS]


def run(*command: str | Path, folder: Path = ROOT) -> None:
    if subprocess.run(command, cwd=folder).returncode:
        sys.exit(f"error: this failed: {' '.join(map(str, command))}")


def build(folder: Path, sanitizer: str, jobs: int) -> None:
    if not (folder / "build.ninja").exists():
        suffix = "-22" if shutil.which("clang++-22") else ""
        settings = {
            "CMAKE_C_COMPILER": f"clang{suffix}",
            "CMAKE_CXX_COMPILER": f"clang++{suffix}",
            "Python_EXECUTABLE": sys.executable,
            "TILEWRIGHT_SANITIZE": sanitizer,
        }
        flags = [f"-D{name}={value}" for name, value in settings.items()]
        run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--log-level=WARNING", *flags)
    run("cmake", "--build", folder, f"--parallel={jobs}")


def fuzz(folder: Path, seconds: int) -> None:
    for name in FUZZERS:
        corpus = folder / "corpus" / name
        run(sys.executable, "-m", "fuzz.seeds", name, corpus, folder=ROOT / "test")
        flags = [f"-max_total_time={seconds}", f"-artifact_prefix={folder}/", "-timeout=10"]
        quiet = ["-verbosity=0", "-print_final_stats=1"]
        print(f"fuzz-{name}", flush=True)
        run(folder / "test" / "fuzz" / f"fuzz-{name}", corpus, *flags, *quiet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["address", "thread", "fuzz"])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer")
    options = parser.parse_args()

    sanitizer = "thread" if options.mode == "thread" else "address"
    folder = options.build.resolve() / sanitizer
    build(folder, sanitizer, options.jobs)
    os.environ.update(SETTINGS, TILEWRIGHT_BUILD_DIR=str(folder))
    if options.mode == "fuzz":
        fuzz(folder, options.seconds)
        return
    run("ctest", "--test-dir", folder, "--output-on-failure", "--parallel", str(options.jobs))
    if sanitizer == "address":
        lit = Path(sys.executable).with_name("lit")
        run(lit, "--succinct", "--verbose", f"--workers={options.jobs}", folder / "test")
        # Its standing warning about fibres would fail the tests that want a silent run.
        os.environ["ASAN_OPTIONS"] += f":log_path='{folder / 'report'}'"
        print(f"AddressSanitizer's reports go to {folder / 'report'}.*", flush=True)
    tests = ADDRESS_TESTS if sanitizer == "address" else THREAD_TESTS
    run(sys.executable, "-m", "pytest", "--quiet", f"--numprocesses={options.jobs}", *tests)


if __name__ == "__main__":
    main()
