"""`scripts/check_layers.py`, which `make lint` runs, on trees that break each of its rules."""

import runpy

import pytest
from support.tools import ROOT

problems = runpy.run_path(str(ROOT / "scripts" / "check_layers.py"))["problems"]

PACKAGE = "python/tilewright/"
TREE = {
    "lib/CMakeLists.txt": "".join(f"tilewright_layer({at})\n" for at in ("Low", "Low/In", "Top")),
    "include/tilewright/Low/Api.h": "",
    "lib/Low/A.h": '#include "tilewright/Low/Api.h"\n#include "mlir/IR/Ops.h.inc"',
    "lib/Low/In/B.h": '#include "Low/A.h"',
    "lib/Top/C.h": '#include "Low/In/B.h"',
    PACKAGE + "__init__.py": "from ._runtime.jit import jit",
    PACKAGE + "_core.pyi": "",
    PACKAGE + "_language/values.py": "from .. import _core",
    PACKAGE + "_language/shapes.py": "from .values import LocalTensor",
    PACKAGE + "_runtime/jit.py": "from .._language import shapes",
}


def test_a_tree_in_layers_passes():
    assert problems(TREE) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lib/Low/A.cpp": '#include "Top/C.h"'}, "Top comes after Low"),
        ({"lib/Low/A.cpp": '#include "Low/In/B.h"'}, "Low/In comes after Low"),
        ({"lib/Low/A.cpp": '#include "Top/Passes.h.inc"'}, "Top comes after Low"),
        ({"lib/Low/A.td": 'include "Top/C.td"', "lib/Top/C.td": ""}, "Top comes after Low"),
        ({"lib/Other/D.cpp": ""}, "none of the layers"),
        ({"lib/Low/A.h": '#include "D.h"', "lib/Low/D.h": '#include "Low/A.h"'}, "a circle"),
        ({"runtime/cpu/Pool.cpp": '#include "Low/A.h"'}, "runtimes stand apart"),
        ({"include/tilewright/Top/Api.h": '#include "Low/A.h"'}, "not installed"),
        ({PACKAGE + "_language/values.py": "def f():\n    from . import shapes"}, "a circle"),
        ({PACKAGE + "_language/new.py": "from .._runtime import jit"}, "later layer"),
        ({PACKAGE + "_language/new.py": "import tilewright"}, "later layer"),
        ({"test/Mixed/a.mlir": "", "test/mixed/b.py": ""}, "ignores case"),
    ],
)
def test_each_rule_is_checked(change, words):
    (problem,) = problems(TREE | change)
    assert words in problem
