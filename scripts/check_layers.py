"""Checks that includes and imports point only to lower layers, and that no names clash by case."""

import ast
import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "python/tilewright/"
#: Lowest first. The package's other modules stand between `_core` and `_language`.
PYTHON_LAYERS = ["_core", "", "_language", "_frontend", "_runtime", "_compat", "__init__"]

#: The text of each file, by its path in the repository.
Files = Mapping[str, str]


def circles(uses: Mapping[str, list[str]]) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + " -> ".join(reversed(error.args[1]))


def includes_of(path: str, files: Files) -> Iterator[str]:
    """The compiler's own files that `path` includes; a generated one counts as its folder's."""
    for name in re.findall(r'^\s*#?include ["<](.+)[">]', files[path], re.M):
        found = [f"{top}/{name}" for top in (PurePosixPath(path).parent, "lib", "include")]
        if name.endswith(".inc") and not name.startswith(("mlir/", "llvm/")) and "/" in name:
            yield f"lib/{name}"
        else:
            yield from [each for each in found if each in files][:1]


def cpp_problems(files: Files) -> Iterator[str]:
    layers = re.findall(r"^tilewright_layer\(([\w/]+)", files["lib/CMakeLists.txt"], re.M)

    def layer_of(path: str) -> int | None:
        inside = re.sub(r"^(lib|include/tilewright)/", "", path)
        holders = [at for at, layer in enumerate(layers) if inside.startswith(f"{layer}/")]
        return max(holders, key=lambda at: len(layers[at]), default=None)

    sources = [path for path in files if path.endswith((".cpp", ".h", ".def", ".td"))]
    uses = {path: list(includes_of(path, files)) for path in sources}
    for path in sources:
        is_compiler = path.startswith(("lib/", "include/"))
        own = layer_of(path) if is_compiler else None
        if is_compiler and own is None:
            yield f"{path} is in none of the layers of lib/CMakeLists.txt"
        for used in uses[path]:
            if not used.startswith(("lib/", "include/")):
                continue
            if path.startswith("runtime/"):
                yield f"{path} includes {used}, but the runtimes stand apart from the compiler"
            elif path.startswith("include/") and used.startswith("lib/"):
                yield f"{path} includes {used}, which is not installed"
            elif own is not None and (other := layer_of(used)) is not None and other > own:
                yield f"{path} includes {used}, but {layers[other]} comes after {layers[own]}"
    yield from circles(uses)


def imports_of(path: str, files: Files) -> Iterator[str]:
    """The package's modules that `path` imports, in functions and for type checkers too."""
    folder = PurePosixPath(path).parent.parts
    for node in ast.walk(ast.parse(files[path])):
        if isinstance(node, ast.Import):
            wanted = [[("python", *alias.name.split("."))] for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = folder[: len(folder) + 1 - node.level] if node.level else ("python",)
            base = (*start, *(node.module.split(".") if node.module else ()))
            wanted = [[(*base, alias.name), base] for alias in node.names]
        else:
            continue
        for choices in wanted:
            endings = ".py", ".pyi", "/__init__.py"
            found = ["/".join(parts) + ending for parts in choices for ending in endings]
            yield from [each for each in found if each in files][:1]


def python_problems(files: Files) -> Iterator[str]:
    def layer_of(path: str) -> int:
        top = re.split(r"[./]", path.removeprefix(PACKAGE))[0]
        return PYTHON_LAYERS.index(top if top in PYTHON_LAYERS else "")

    modules = [path for path in files if path.startswith(PACKAGE) and path.endswith(".py")]
    uses = {path: sorted(set(imports_of(path, files))) for path in modules}
    for path in modules:
        for used in uses[path]:
            if layer_of(used) > layer_of(path):
                yield f"{path} imports {used}, which is in a later layer"
    yield from circles(uses)


def case_problems(files: Files) -> Iterator[str]:
    names = {str(each) for path in files for each in (path, *PurePosixPath(path).parents)}
    seen: dict[str, str] = {}
    for name in sorted(names):
        if (first := seen.setdefault(name.casefold(), name)) != name:
            yield f"{first} and {name} are one name on a disk that ignores case"


def problems(files: Files) -> list[str]:
    return [*cpp_problems(files), *python_problems(files), *case_problems(files)]


def main() -> None:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    paths = {name: ROOT / name for name in names if (ROOT / name).is_file()}
    found = problems({name: path.read_text(errors="replace") for name, path in paths.items()})
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
