"""An operator's samples, and exploring it, against pytest's floor: `python benchmarks/operators.py FOLDER`.

The folder holds `watches.yaml`. The figures in the docs are for a checkout of ansible/awx-operator.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from measuring import PYTEST, against_floor

CHECK = [*PYTEST, "--applier-check=watches.yaml", "--applier-offline"]
OUTCOMES = ("passed", "skipped", "failed")

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        # pytest writes its cache into the project.
        operator = shutil.copytree(sys.argv[1], Path(scratch, "operator"), symlinks=True)
        against_floor("samples", 5, CHECK, operator, OUTCOMES)
        against_floor("exploring", 1, [*CHECK, "--applier-explore"], operator, OUTCOMES)
