"""`--applier-export`: what the cluster ends up holding, as a folder for Kustomize and Argo CD."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from pytest_applier.checks.differences import StoredKey, field_differences
from pytest_applier.checks.holdings import Held
from pytest_applier.checks.writes import made_up_values
from pytest_applier.cluster.schema.values import field_name
from pytest_applier.records import NamedTuple
from pytest_applier.report.changes import Side
from pytest_applier.report.exportable import NotExportable, exportable
from pytest_applier.report.manifests import file_name, folder_name, to_yaml, write_inside
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.plain import counted, plain

_INDEX = ".pytest-applier-export"
_INDEX_HEADING = "# pytest-applier export, format 1: the files that the next export replaces"
# Everything else keeps the order of the run.
_FIRST = {"Namespace": 0, "CustomResourceDefinition": 1}


class Exported(NamedTuple):
    objects: int
    left_out: list[str]  # each with its reason


def write_export(directory: str, targets: Mapping[str, Side]) -> Exported:
    """Several targets get a folder each, since each is checked on a cluster of its own."""
    earlier = _earlier_files(directory)
    files: dict[str, str] = {}
    left_out: list[str] = []
    for target, side in targets.items():
        folder = folder_name(target) if len(targets) > 1 else ""
        own, reasons = _files_of(side)
        files |= {os.path.join(folder, name): text for name, text in own.items()}
        left_out += [f"{target}: {reason}" if folder else reason for reason in reasons]
    for name in files.keys() - earlier:
        if os.path.lexists(os.path.join(directory, name)):
            raise _refusal(directory, f"holds `{name}`, which no export wrote")
    # Listed before they are written, so that an interrupted export can be repeated.
    _write_index(directory, earlier | files.keys())
    for name, text in files.items():
        write_inside(directory, name, text, private=False)
    for name in earlier - files.keys():
        _remove(directory, name)
    _write_index(directory, set(files))
    return Exported(len(files) - len(targets), left_out)


def _files_of(side: Side) -> tuple[dict[str, str], list[str]]:
    files: dict[str, str] = {}
    left_out = []
    for key, held in sorted(side.holdings.items(), key=lambda pair: _FIRST.get(pair[0].kind, len(_FIRST))):
        masked = side.publisher.object(held.body, held.hidden)
        try:
            _require_known_values(held, masked)
            body = exportable(key, held)
        except NotExportable as reason:
            metadata = masked["metadata"] if isinstance(masked.get("metadata"), dict) else {}
            where = f" in {metadata.get('namespace')}" if key.namespace else ""
            left_out.append(f"{masked['kind']}/{metadata.get('name') or metadata.get('generateName')}{where}: {reason}")
        else:
            files[_unused_name(key, files)] = to_yaml([body]).removeprefix("---\n")
    kustomization = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "sortOptions": {"order": "fifo"},
        "resources": list(files),
    }
    comments = "".join(f"# left out: {plain(reason)}\n" for reason in left_out)
    return files | {"kustomization.yaml": comments + to_yaml([kustomization]).removeprefix("---\n")}, left_out


def _require_known_values(held: Held, masked: dict[str, object]) -> None:
    if held.hidden:
        raise NotExportable("it is under `no_log`, so its values are secret")
    if reasons := list(_unfit_values(held, masked)):
        more = f", and {counted(len(reasons) - 1, 'more field')} like it" if reasons[1:] else ""
        raise NotExportable(reasons[0] + more)


def _unfit_values(held: Held, masked: dict[str, object]) -> Iterator[str]:
    made_up = dict(made_up_values(held.body))
    yield from (f"`{field_name(path)}` holds {what}" for path, what in made_up.items())
    if not made_up:
        yield from (f"`{field_name(path)}` holds a secret" for _, path, *_ in field_differences(held.body, masked))


def _unused_name(key: StoredKey, taken: Mapping[str, str]) -> str:
    """It holds no number of the order, so that one new object is one new file."""
    stem = "_".join(file_name(part).lower() for part in (key.namespace, key.kind, key.name) if part)
    name, count = f"{stem}.yaml", 1
    while name in taken:
        count += 1
        name = f"{stem}_{count}.yaml"
    return name


def _earlier_files(directory: str) -> set[str]:
    try:
        if not os.path.lexists(directory) or not os.listdir(directory):
            return set()
        with open(os.path.join(directory, _INDEX), encoding="utf-8", errors="replace") as index:
            heading, *names = index.read().splitlines() or [""]
    except NotADirectoryError:
        raise _refusal(directory, "is not a folder") from None
    except FileNotFoundError:
        heading = ""
    except OSError as failure:
        raise _refusal(directory, f"cannot be read: {failure.strerror}") from None
    if heading != _INDEX_HEADING:
        raise _refusal(directory, "is not empty, and no export wrote it")
    return set(filter(None, names))


def _write_index(directory: str, names: set[str]) -> None:
    write_inside(directory, _INDEX, "".join(f"{line}\n" for line in (_INDEX_HEADING, *sorted(names))), private=False)


def _remove(directory: str, name: str) -> None:
    top = os.path.join(os.path.realpath(directory), "")
    path = os.path.join(top, name)
    if os.path.realpath(path) == path and path.startswith(top) and path.endswith(".yaml") and os.path.isfile(path):
        os.remove(path)
        if not os.listdir(os.path.dirname(path)):
            os.rmdir(os.path.dirname(path))


def _refusal(directory: str, problem: str) -> ApplierError:
    message = f"`--applier-export` refuses `{directory}`, which {problem}"
    return ApplierError(error("bad-source", message, help="name a new or empty folder"))
