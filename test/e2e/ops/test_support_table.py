import subprocess
import sys

from support.tools import BUILD, ROOT


def test_the_table_of_what_each_chip_supports_is_current():
    script = ROOT / "scripts" / "generate_target_table.py"
    result = subprocess.run(
        [sys.executable, script, "--build", BUILD, "--check"], capture_output=True
    )
    assert result.returncode == 0, result.stderr
