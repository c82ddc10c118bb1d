"""A long-lived process for calls that may crash or hang."""

import contextlib
import multiprocessing
import os
import signal
import traceback

PATIENCE_SECONDS = 300


class Died(Exception):
    """The call raised, crashed or hung."""


def serve(pipe):
    # A group of its own, so that an emulator that hangs can be ended with it.
    os.setpgrp()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            function, arguments = pipe.recv()
            try:
                result = function(*arguments)
            except Exception as error:
                result = Died(f"raised {error!r}\n{traceback.format_exc()}")
            pipe.send(result)


class Sandbox:
    """The process starts at the first call, and again after one that ended it."""

    def __init__(self, patience=PATIENCE_SECONDS):
        self.patience, self.process, self.pipe = patience, None, None
        self.is_closed = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_closed = True
        self.stop()

    def stop(self):
        process, self.process = self.process, None
        if process:
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                process.kill()
            process.join()
        return process and process.exitcode

    def call(self, function, *arguments):
        if not self.process:
            context = multiprocessing.get_context("spawn")
            self.pipe, theirs = context.Pipe()
            self.process = context.Process(target=serve, args=(theirs,), daemon=True)
            self.process.start()
            theirs.close()
        try:
            self.pipe.send((function, arguments))
            if not self.pipe.poll(self.patience):
                self.stop()
                raise Died(f"hung for {self.patience} seconds")
            result = self.pipe.recv()
        except (EOFError, ConnectionError):
            if self.is_closed:
                raise  # Another thread has ended the run, which is no crash.
            raise Died(f"crashed with status {self.stop()}") from None
        if isinstance(result, Died):
            raise result
        return result
