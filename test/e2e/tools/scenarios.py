"""Programs that `test_processes.py` runs, each in a process of its own: `scenarios.py NAME`."""

import contextlib
import ctypes
import os
import platform
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import tilewright as tw

SIZE = 256 * 1024


@tw.jit
def count(out, n):
    """Stores 2 in `out[1]` after `n` steps. It never ends if `n` is negative."""
    view = tw.global_tensor(out, [2])
    i, mixed = 0, 1
    while i != n:
        i = (i + 1) & 0x3FFFFFFF
        mixed = (mixed * 5 + i) & 0xFFFF
    tw.copy_out(mixed, view, [0])
    tw.copy_out(2, view, [1])


@tw.jit
def chatter(n):
    for i in range(n):
        print("line", i)


@tw.jit
def long(x, STEPS: tw.ConstExpr[int]):
    view = tw.global_tensor(x, [STEPS + 64])
    for at in tw.static_range(STEPS):
        tw.copy_out(tw.copy_in(view, [at], [64]) + 1, view, [at])


@tw.jit
def scale(x, out, gain):
    at = tw.block_idx() * 1024
    tile = tw.copy_in(tw.global_tensor(x, [SIZE]), [at], [1024])
    tw.copy_out(tile * gain, tw.global_tensor(out, [SIZE]), [at])


def launch(n, **options):
    out = np.zeros(2, np.int32)
    count[1](out, n, **options)
    return out[1]


def expect(exception, action):
    try:
        action()
    except exception:
        return
    raise AssertionError(f"no {exception}")


def in_background(action):
    threading.Thread(target=action, daemon=True).start()


def forever(action):
    while True:
        action()


def signal_soon(number, seconds=0.2):
    threading.Timer(seconds, os.kill, [os.getpid(), number]).start()


def long_program(steps):
    """Traced, with its compile still to come."""
    x = np.zeros(steps + 64, np.float32)
    call = long._bind((x, steps), {})
    return tw._core.Program.create(long._trace(call).module, call.options.settings), [x]


def endless_launch():
    launch(1)
    print("ready", flush=True)
    launch(-1)


def endless_export():
    launch(1)
    compiled = count.compile(np.zeros(2, np.int32), -1)
    print("ready", flush=True)
    compiled.export("project")


def first_launch():
    print("ready", flush=True)
    forever(lambda: launch(1, always_compile=True))


def a_handler_that_raises():
    launch(1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        previous = signal.signal(number, lambda *_: 1 / 0)
        signal_soon(number)
        expect(ZeroDivisionError, lambda: launch(-1))
        signal.signal(number, previous)
    assert launch(1) == 2


def a_handler_that_returns():
    calls = []

    def handle(*_):
        calls.append(launch(1))
        if len(calls) == 3:
            raise TimeoutError
        signal_soon(signal.SIGINT, 0.05)

    launch(1)
    signal.signal(signal.SIGINT, handle)
    signal_soon(signal.SIGINT)
    expect(TimeoutError, lambda: launch(-1))
    assert calls == [2, 2, 2]


def ctrl_c_spares_other_threads():
    launch(1)
    other = threading.Thread(target=launch, args=[-1], daemon=True)
    other.start()
    signal_soon(signal.SIGINT)
    expect(KeyboardInterrupt, lambda: launch(-1))
    other.join(0.2)
    assert other.is_alive()


def ctrl_c_during_a_compile():
    os.environ["TILEWRIGHT_CACHE_DIR"] = "cache"
    program, values = long_program(400)
    signal_soon(signal.SIGINT, 0.02)
    expect(KeyboardInterrupt, lambda: program.launch(values, (1, 1, 1)))
    assert not Path("cache").exists()
    assert launch(1, always_compile=True) == 2


def exit_while_daemons_work():
    launch(1)
    in_background(lambda: launch(-1))
    in_background(lambda: forever(lambda: launch(1)))
    in_background(lambda: forever(lambda: launch(1, always_compile=True)))
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    in_background(lambda: forever(lambda: chatter[1](100)))
    time.sleep(0.5)


def in_child(action):
    """Runs `action` after a fork. The alarm ends a child that hangs."""
    child = os.fork()
    if child == 0:
        signal.alarm(120)
        action()
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def fork_during_a_compile():
    os.environ["TILEWRIGHT_CACHE_MB"] = "0"
    os.environ["TILEWRIGHT_CACHE_DIR"] = "cache"
    program, values = long_program(20)
    in_background(lambda: program.launch([values[0].copy()], (1, 1, 1)))
    time.sleep(0.02)

    def check():
        program.launch(values, (1, 1, 1))
        assert values[0][30] == 20

    assert in_child(check) == 0


def fork_during_tuning():
    started, parent = threading.Event(), os.getpid()

    def stall():
        started.set()
        if os.getpid() == parent:
            threading.Event().wait()

    tuned = tw.autotune({"always_compile": True}, before_launch=stall, progress=False)(count)
    in_background(lambda: tuned[1](np.zeros(2, np.int32), 1))
    started.wait()
    assert in_child(lambda: tuned[1](np.zeros(2, np.int32), 1)) == 0


def a_forked_child_can_be_terminated():
    launch(1)
    in_background(lambda: launch(-1))
    time.sleep(0.2)
    assert in_child(lambda: signal.raise_signal(signal.SIGTERM)) == -signal.SIGTERM


@contextlib.contextmanager
def float_mode(name):
    """Sets a mode through glibc's `fenv_t`, whose layout differs by processor."""
    libm, usual = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    word, bits = {
        "x86_64": (7, {"flush": 0x8040, "upward": 0x4000}),
        "aarch64": (0, {"flush": 1 << 24, "upward": 1 << 22}),
    }[platform.machine()]
    libm.fegetenv(usual)
    changed = type(usual)(*usual)
    changed[word] |= bits[name]
    libm.fesetenv(changed)
    yield
    libm.fegetenv(changed)
    libm.fesetenv(usual)
    assert changed[word] & bits[name] == bits[name]


def a_callers_float_mode():
    rng = np.random.default_rng(0)
    normal = rng.uniform(1, 2, SIZE).astype(np.float32)
    cases = [("flush", normal * 1e-40, 0.7), ("flush", normal, 1e-40), ("upward", normal, 0.7)]
    for mode, x, gain in cases:
        expected, out = x * np.float32(gain), np.zeros_like(x)
        with float_mode(mode):
            assert (x * gain).tobytes() != expected.tobytes()
            for threads in (4, 1, 4):
                scale[256](x, out, gain, threads=threads)
                assert out.tobytes() == expected.tobytes()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
