import subprocess

from support.tools import OPT


def test_a_syntax_error_names_its_line():
    result = subprocess.run([OPT], input="\nfunc.func (", capture_output=True, text=True)
    assert result.returncode == 1
    assert "<stdin>:2:" in result.stderr
