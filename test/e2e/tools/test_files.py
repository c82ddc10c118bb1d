"""Files as people really save them."""

import io

import numpy as np
import pytest
from support.commands import assert_fails, copy_kernel, prepare
from support.kernels import DTYPES, run
from support.tools import targets, tilewright

BLOCK = np.arange(24).reshape(2, 3, 4)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def copied(folder, contents, dtype, count):
    (folder / "k.mlir").write_text(copy_kernel(dtype))
    (folder / "x.npy").write_bytes(contents)
    tilewright("run", "k.mlir", "x.npy", f"y:{count}x{dtype}", count, cwd=folder, check=True)
    return [np.load(folder / "out" / name).view(DTYPES[dtype]) for name in ("x.npy", "y.npy")]


@pytest.mark.parametrize(
    ("array", "version", "dtype"),
    [
        *[(BLOCK.astype(DTYPES[name]), None, name) for name in DTYPES],
        (np.asfortranarray(BLOCK, np.float32), None, "f32"),
        (np.asfortranarray(BLOCK, ">i2"), None, "i16"),
        (BLOCK.astype(">f4"), None, "f32"),
        (BLOCK.astype(np.float32), (2, 0), "f32"),
        (BLOCK.astype(np.float32), (3, 0), "f32"),
        (BLOCK > 7, None, "i8"),
        (np.array(3.5, np.float32), None, "f32"),
        (np.zeros((3, 0), np.float32), None, "f32"),
    ],
)
def test_every_ordinary_npy_is_read(tmp_path, array, version, dtype):
    same, copy = copied(tmp_path, npy(array, version), dtype, array.size)
    assert np.array_equal(same, array)
    assert np.array_equal(copy, array.ravel())


def zipped():
    file = io.BytesIO()
    np.savez(file, x=BLOCK)
    return file.getvalue()


WHOLE = npy(BLOCK.astype(np.float32))


@pytest.mark.parametrize(
    ("contents", "text"),
    [
        (b"", "truncated"),
        (WHOLE[:4], "truncated"),
        (WHOLE[:40], "truncated: its header"),
        (WHOLE[:-1], "truncated: its data has 95 of 96 bytes"),
        (WHOLE.replace(b"shape", b"shope"), "header is malformed"),
        (WHOLE.replace(b"NUMPY\x01", b"NUMPY\x09"), "format version, 9,"),
        (WHOLE.replace(b"\n", b"\r\n"), "line ends were converted"),
        (b"1.0,2.0,3.0\n", "not a .npy file"),
        (zipped(), ".npz archive"),
        (npy(BLOCK.astype(np.complex64)), "(complex)"),
        (npy(np.array([None])), "(Python objects)"),
        (npy(np.zeros(2, [("a", "f4")])), "structured"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_file_gets_its_cause(tmp_path, contents, text):
    prepare(tmp_path)
    (tmp_path / "x.npy").write_bytes(contents)
    assert_fails(tmp_path, ["run", "copy.mlir", "x.npy", "y:24xf32", 24], 1, text)


SPELLINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Latin-1 comment": lambda text: text.replace("return", "return // caf\xe9").encode("latin-1"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_source_compiles_however_it_was_saved(tmp_path, spelling):
    outputs = []
    for contents in (copy_kernel().encode(), SPELLINGS[spelling](copy_kernel())):
        (tmp_path / "k.mlir").write_bytes(contents)
        outputs.append(tilewright("compile", "k.mlir", cwd=tmp_path, check=True).stdout)
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("target", targets())
def test_paths_may_hold_anything(tmp_path, target):
    folder = tmp_path / "données 100% 'a' \"b\" $HOME"
    folder.mkdir()
    x = prepare(folder)
    source = (folder / "x.npy").rename(folder / "矩阵 a:b.npy")
    words = [folder / "copy.mlir", "--target", target, "--out", folder / "résultat"]
    environment = {"TMPDIR": str(folder), "TILEWRIGHT_CACHE_DIR": str(folder / "cache")}
    result = tilewright("run", *words, source, "ü y:10xf32", 10, env=environment)
    assert result.returncode == 0, result.stderr
    assert np.array_equal(np.load(folder / "résultat" / "ü y.npy"), x)
    assert np.array_equal(np.load(folder / "résultat" / source.name), x)


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize(
    ("name", "argument"),
    [("class", "int"), ("main", "AscendC"), ("memcpy", "NULL"), ('"1 \\"é*/\\n"', "a.b$-")],
)
def test_any_name_stays_text(target, name, argument):
    location = ' loc("a \\"b\\" */ \\n#error ??/\\\\":3:1)'
    source = copy_kernel(name=name, source=argument).replace("!g, !t\n", f"!g, !t{location}\n")
    x, y = np.arange(10, dtype=np.float32), np.zeros(10, np.float32)
    run(source, x, y, 10, target=target)
    assert np.array_equal(x, y)
