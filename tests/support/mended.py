"""The recorded runs that were mended, by `--applier-fix` or by following a help."""

from support.cases import cases_in
from support.files import write_files

FOLDERS = ("cases", "reported", "playbook-cases")
ORIGINALS = {f"{folder}/{name}": case for folder in FOLDERS for name, case in cases_in(folder).items()}
_NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: demo}\n"


def with_edits(files, edits):
    files = dict(files)
    for edit in edits:
        assert files[edit["file"]].count(edit["old"]) == 1, edit
        files[edit["file"]] = files[edit["file"]].replace(edit["old"], edit["new"])
    return files


def check(applier, folder, files, recorded, **options):
    """Writes the files and checks them as their own folder of cases asks. Gives the run, and the files after it."""
    write_files(folder, {**files, "seed/demo.yml": _NAMESPACE, ".git/HEAD": ""})
    options.update(toolchain=recorded["toolchain"], seed=folder / "seed")
    if "site.yml" in files:
        run = applier.check(folder / "site.yml", vars=recorded.get("vars"), empty_cluster=True, **options)
    else:
        run = applier.run(folder / "inventory", **options)
    return run, {name: (folder / name).read_bytes().decode() for name in files}
