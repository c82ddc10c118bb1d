import subprocess

from support.tools import OPT


def test_a_syntax_error_names_its_line():
    result = subprocess.run([OPT], input="\nfunc.func (", capture_output=True, text=True)
    assert result.returncode == 1
    assert "<stdin>:2:" in result.stderr


def test_a_file_is_rewritten_in_place_or_left_as_it_was(tmp_path):
    # Large enough to be mapped rather than read.
    path = tmp_path / "k.mlir"
    text = "".join(f"func.func private @f{index}()\n" for index in range(2000))
    path.write_text(text + "func.func (")
    assert subprocess.run([OPT, path, "-o", path], capture_output=True).returncode == 1
    assert path.read_text() == text + "func.func ("
    path.write_text(text)
    subprocess.run([OPT, path, "-o", path], check=True)
    assert path.read_text().startswith("module {") and "@f1999()" in path.read_text()
