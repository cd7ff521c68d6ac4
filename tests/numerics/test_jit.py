import os
import shutil
import subprocess
import sys
from pathlib import Path

import mutuality

PROGRAM = """
import numpy as np
from mutuality.numerics.gaussian_sums import gaussian_sums
from mutuality.parallel import Workers
print(round(gaussian_sums(np.zeros((1, 1)), Workers(1))[0], 3))
"""


def test_the_cache_does_not_outlive_a_change_to_a_helper_in_another_file(tmp_path):
    source, ignore = Path(mutuality.__file__).parent, shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(source, tmp_path / "mutuality", ignore=ignore)

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return float(subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment))

    assert run() == 1
    helper = package / "numerics" / "decay.py"
    helper.write_text(
        helper.read_text("utf-8").replace("return power", "return power * 2.0"), "utf-8"
    )
    assert run() == 2
