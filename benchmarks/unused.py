"""What the installed plugin adds to a pytest run that does not use it: `python benchmarks/unused.py`."""

import tempfile
from pathlib import Path

from measuring import PYTEST, in_turns, write_floor

# With `-p no:applier`, pytest would still list the plugin's files.
WITHOUT = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", *PYTEST]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_floor(Path(scratch), 1, imports="")
        # The difference is smaller than the noise, so this takes the best runs.
        loaded, absent = in_turns(25, (["env", *PYTEST], folder), (WITHOUT, folder), summary=min)
    print(
        f"unused, the plugin adds {1000 * (loaded.seconds - absent.seconds):.1f} ms to {1000 * absent.seconds:.0f} ms"
    )
