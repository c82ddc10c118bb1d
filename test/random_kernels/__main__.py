"""Runs random kernels, and shrinks those that fail. From test/: python -m random_kernels 0 2000"""

import argparse
import contextlib
import functools
import os
import queue
import sys
import time
from multiprocessing.pool import ThreadPool
from pathlib import Path

from support.tools import targets

from random_kernels.check import failure_in, symptom
from random_kernels.generator import KINDS, generate, kind_of
from random_kernels.sandbox import Sandbox
from random_kernels.saved_cases import describe, read_case, save_small_case


def parse_arguments():
    parser = argparse.ArgumentParser(prog="random_kernels", description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
    parser.add_argument("--target", action="append", help="by default, every target")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--kind", action="append", choices=sorted(set(KINDS)))
    kinds.add_argument("--python", action="store_true", help="kernels in Python, not in tile IR")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many run at once")
    parser.add_argument("--shrink", type=Path, metavar="DIR", help="save small failing cases here")
    parser.add_argument("--case", type=Path, metavar="JSON", help="run one saved case instead")
    parser.add_argument("--stop", action="store_true", help="stop at the first failure")
    parser.add_argument("--compile", action="store_true", help="only compile the kernels")
    parser.add_argument("--print", action="store_true", help="only print the kernels")
    arguments = parser.parse_args()
    arguments.target = arguments.target or targets()
    return arguments


def fails(seed, arguments, sandbox):
    """Runs one seed on each target, and prints what goes wrong."""
    check = functools.partial(failure_in, sandbox, only_compile=arguments.compile)
    case, symptoms = sandbox.call(generate, seed, arguments.python), set()
    for target in arguments.target:
        if message := check(case, target):
            print(f"seed {seed} on {target}: {message.splitlines()[0]}\n", end="", flush=True)
            if arguments.shrink and symptom(message) not in symptoms:
                path = arguments.shrink / f"{seed}-{target}"
                save_small_case(case.program, target, message, path, check)
            symptoms.add(symptom(message))
    return bool(symptoms)


def run_seeds(seeds, arguments):
    """How many failed. Progress is told in order: all seeds up to the one named are done."""
    idle, start, failed = queue.SimpleQueue(), time.monotonic(), 0

    def run(seed):
        sandbox = idle.get()
        try:
            return fails(seed, arguments, sandbox)
        finally:
            idle.put(sandbox)

    with contextlib.ExitStack() as stack:
        for _ in range(arguments.jobs):
            idle.put(stack.enter_context(Sandbox()))
        pool = stack.enter_context(ThreadPool(arguments.jobs))
        for count, has_failed in enumerate(pool.imap(run, seeds), 1):
            failed += has_failed
            is_last = count == len(seeds) or (failed and arguments.stop)
            if is_last or count % 50 == 0:
                seconds = time.monotonic() - start
                progress = f"{count} kernels, {failed} failed, {seconds:.0f} s"
                print(f"up to seed {seeds[count - 1]}: {progress}", file=sys.stderr)
            if is_last:
                break
    return failed


def main():
    arguments = parse_arguments()
    if arguments.case:
        case = read_case(arguments.case)
        with Sandbox() as sandbox:
            found = {t: failure_in(sandbox, case, t, arguments.compile) for t in arguments.target}
        for target, message in found.items():
            print(describe(case, target, message or "passed"))
        return any(found.values())
    seeds = range(arguments.first, arguments.first + arguments.count)
    seeds = [seed for seed in seeds if not arguments.kind or kind_of(seed) in arguments.kind]
    if arguments.print:
        for seed in seeds:
            print(describe(generate(seed, arguments.python), arguments.target[0], ""))
        return False
    # The jobs fill the cores, and idle threads of NumPy's BLAS would spin beside them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return run_seeds(seeds, arguments) > 0


if __name__ == "__main__":
    sys.exit(main())
