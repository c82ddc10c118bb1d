"""Kernels from text, and the parts of it that a message points at."""

import linecache

import tilewright as tw


def define(source, **names):
    """Runs `source` as a notebook does: its text is in `linecache` and in no file."""
    name = f"<cell-{hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    names["tw"] = tw
    exec(compile(source, name, "exec"), names)
    return names["kernel"]


def underlined(message):
    """The pieces of source that a message underlines."""
    lines = message.splitlines()
    return [
        lines[at - 1][line.index("^") : len(line)]
        for at, line in enumerate(lines)
        if set(line.strip()) == {"^"}
    ]
