import re
import subprocess

import pytest
from fuzz.seeds import SEEDS, lit_tests, write_seeds
from support.tools import BUILD, OPT

OURS = r"^(asc|tile|native|convert-)|arm-s"


def test_every_pass_refuses_any_test_input_or_leaves_valid_ir():
    listing = subprocess.check_output([OPT, "--list-passes"], text=True)
    passes = [flag for flag in re.findall(r"\n  --([\w-]+)", listing) if re.search(OURS, flag)]
    assert len(passes) > 40
    command = [BUILD / "test" / "fuzz" / "cross-passes", ",".join(passes), *lit_tests()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout.split()[-4]) > len(passes) * len(lit_tests()) / 2


@pytest.mark.parametrize("fuzzer", SEEDS)
def test_each_fuzzer_survives_its_seeds(tmp_path, fuzzer):
    seeds = write_seeds(fuzzer, tmp_path)[::5]
    assert seeds
    assert subprocess.run([BUILD / "test" / "fuzz" / f"fuzz-{fuzzer}", *seeds]).returncode == 0
