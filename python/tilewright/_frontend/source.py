"""Finds the text of a function, and checks that it is the text that Python compiled."""

from __future__ import annotations

import ast
import contextlib
import dis
import importlib.machinery
import inspect
import linecache
import re
import sys
import types
from collections.abc import Hashable, Iterator

from .._errors import CompileError

#: These depend on what surrounds a definition, or belong to no part of its text.
_CONTEXTUAL = ("PUSH_NULL", "NOP", "EXTENDED_ARG", "RESUME", "COPY_FREE_VARS", "MAKE_CELL")


def source_lines(fn: types.FunctionType) -> list[str]:
    """The lines of the file, the notebook cell or the prompt in which `fn` was defined."""
    file = fn.__code__.co_filename
    linecache.checkcache(file)
    if lines := linecache.getlines(file, fn.__globals__):
        return lines
    with contextlib.suppress(OSError):
        lines = inspect.findsource(fn)[0]
    if not lines and file == "<string>" and sys.argv[:1] == ["-c"]:
        # Only the command line still has the text of `python -c`.
        lines = [f"{line}\n" for line in sys.orig_argv[-len(sys.argv)].split("\n")]
    if lines and file != "<stdin>":  # For the excerpts in messages.
        linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
    return lines


def definition_of(fn: types.FunctionType, lines: list[str]) -> ast.FunctionDef:
    """The `def` in `lines` that gives the code of `fn`. An edit above it may have moved it."""
    code = fn.__code__
    starts = [at for at, line in enumerate(lines) if _may_define(line, code.co_name)]
    starts.sort(key=lambda at: (at < code.co_firstlineno - 1, at))
    for start in starts:
        tree = _parse_definition(lines, start)
        if tree and tree.name == code.co_name and _compiles_to(tree, fn):
            return tree
    if lines:
        raise CompileError(
            f"{code.co_filename} has changed since it was imported, and no longer holds this "
            f"{code.co_name}; import it again"
        )
    raise CompileError(
        f"cannot find the `def` of {code.co_name} in {code.co_filename}; define kernels in a file "
        "or in a notebook cell"
    )


def _may_define(line: str, name: str) -> bool:
    """The name may be on the next line, or in letters that Python has normalised."""
    return line.lstrip().startswith("def") and (name in line or "\\" in line or not line.isascii())


def _parse_definition(lines: list[str], first: int) -> ast.FunctionDef | None:
    """The `def` that starts at `lines[first]`. `inspect` would spend 10 ms on loading a lexer."""
    indents = [len(line) - len(line.lstrip()) for line in lines]
    # An `if` above an indented definition keeps its columns, and the blank lines its lines.
    head = "\n" * (first - 1) + "if 1:\n" if indents[first] else "\n" * first
    for end in range(first + 1, len(lines) + 1):
        if end < len(lines) and (indents[end] > indents[first] or lines[end].strip()[:1] in "#"):
            continue
        # It ends at the first line that is no deeper, outside all strings and brackets.
        with contextlib.suppress(SyntaxError):
            nodes = ast.walk(ast.parse(head + "".join(lines[first:end])))
            return next((node for node in nodes if isinstance(node, ast.FunctionDef)), None)
    return None


def _compiles_to(tree: ast.FunctionDef, fn: types.FunctionType) -> bool:
    code = fn.__code__
    # Python compiles a call through a module in its own way where it sees the import.
    modules = [name for name in code.co_names if inspect.ismodule(fn.__globals__.get(name))]
    imports = "".join(f"import {name}\n" for name in modules if name.isidentifier())
    scope = ast.parse(f"{imports}def scope({', '.join(code.co_freevars)}): global {tree.name}")
    body = scope.body[-1].body  # type: ignore[attr-defined]
    body[0 if tree.name in code.co_freevars else 1 :] = [tree]
    try:
        twin = _last_function(compile(scope, code.co_filename, "exec", dont_inherit=True))
    except SyntaxError:
        return False
    except RecursionError:  # A long sum is too deep to be compiled from a tree.
        return True
    twin = _last_function(twin)
    if tree.__dict__.get("type_params"):
        twin = _last_function(twin)
    if _is_identical(twin, code):
        return True
    if _parameters(twin) != _parameters(code):
        return False
    loader = fn.__globals__.get("__loader__")
    if loader is None or type(loader) is importlib.machinery.SourceFileLoader:
        return _from_first_line(_steps(twin)) == _from_first_line(_steps(code))
    # An import hook may have added code, and pytest's rewrites assertions.
    assertions = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    skipped = {n for node in assertions for n in range(node.lineno, (node.end_lineno or 0) + 1)}
    present = {(end, value) for _, end, _, value in _steps(code)}
    return all(
        (end, value) in present
        for line, end, _, value in _steps(twin)
        if value is not None and line not in skipped
    )


def _is_identical(twin: types.CodeType, code: types.CodeType) -> bool:
    """The usual case, which needs no disassembly. The two start on different lines."""
    moved = twin.replace(
        co_flags=twin.co_flags & ~inspect.CO_NESTED | code.co_flags & inspect.CO_NESTED,
        co_firstlineno=code.co_firstlineno,
        co_linetable=code.co_linetable,
    )
    return moved == code and list(twin.co_positions())[1:] == list(code.co_positions())[1:]


def _last_function(code: types.CodeType) -> types.CodeType:
    return [part for part in code.co_consts if isinstance(part, types.CodeType)][-1]


def _parameters(code: types.CodeType) -> list[str]:
    return [_unmangled(name) for name in inspect.getargs(code).args]


def _unmangled(name: str) -> str:
    return re.sub(r"^_[^_]\w*?(?=__)", "", name)


#: The line and the column at which an instruction's text ends, what it does, and to what.
_Step = tuple[int, int | None, str, Hashable]


def _steps(code: types.CodeType) -> Iterator[_Step]:
    end: tuple[int, int | None] = (0, None)
    for step in dis.get_instructions(code):
        is_constant = step.opcode in dis.hasconst
        value, where = code.co_consts[step.arg or 0] if is_constant else step.argval, step.positions
        if isinstance(value, types.CodeType):
            yield from _steps(value)
        elif step.opname not in _CONTEXTUAL and where and where.end_lineno:
            if step.opcode in dis.hasjrel or step.opname.startswith(("COPY", "SWAP")):
                value = None
            elif is_constant and value is not None:
                value = repr(sorted(value, key=repr) if isinstance(value, frozenset) else value)
            elif isinstance(value, str | tuple):
                names = [value] if isinstance(value, str) else value
                value = tuple(_unmangled(str(name)) for name in names)
            # A call through a module is no method call where the module's import is in sight,
            # and the tuple of its keywords then has another place.
            name = step.opname.replace("LOAD_METHOD", "LOAD_ATTR")
            if not (is_constant and isinstance(code.co_consts[step.arg or 0], tuple) and end[0]):
                end = where.end_lineno, where.end_col_offset
            yield *end, name, value


def _from_first_line(steps: Iterator[_Step]) -> list[_Step]:
    found = list(steps)
    first = min((step[0] for step in found), default=0)
    return [(line - first, *rest) for line, *rest in found]  # type: ignore[misc]
