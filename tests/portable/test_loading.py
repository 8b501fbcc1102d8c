import subprocess
import sys

import pytest


def python(folder, *arguments):
    process = subprocess.Popen(
        (sys.executable,) + arguments, cwd=str(folder), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = process.communicate()[0].decode("utf-8")
    return process.returncode, output


def test_the_classifier_and_the_fixture_load_no_network_code(tmpdir):
    script = (
        "import sys, pytest; before = set(sys.modules);"
        "import pytest_applier.portable.fixtures, pytest_applier.portable.classifier;"
        "print(' '.join(name for name in set(sys.modules) - before if sys.modules[name]))"
    )
    status, output = python(tmpdir, "-c", script)
    assert status == 0, output
    assert [name for name in output.split() if not name.startswith("pytest_applier")] == []
    assert "pytest_applier.portable.server" not in output


@pytest.mark.skipif(sys.version_info >= (3, 10), reason="the core loads here")
def test_the_inventory_flag_says_in_one_line_what_to_do(tmpdir):
    status, output = python(tmpdir, "-m", "pytest", "--applier-inventory")
    (line,) = output.strip().splitlines()
    assert status == 4
    assert "Python 3" in line
    assert "--applier-toolchain=python=2.7" in line
