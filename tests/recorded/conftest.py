import os

import pytest

from support.gate import gate  # noqa: F401
from support.oracles import program
from support.real_ansible import project  # noqa: F401


@pytest.fixture(autouse=True)
def _real_programs(request, monkeypatch):
    if request.node.get_closest_marker("oracle"):
        monkeypatch.setenv("PATH", os.path.dirname(program("helm")), prepend=os.pathsep)
