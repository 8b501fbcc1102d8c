"""The modules that work on files, which are kept in memory."""

from pytest_applier.playbook.modules.module import Module

_HANDLERS = {
    "template": "copying:template",
    "copy": "copying:copy",
    "fetch": "copying:fetch",
    "file": "paths:file",
    "tempfile": "paths:tempfile",
    "stat": "reading:stat",
    "slurp": "reading:slurp",
    "find": "finding:find",
    **{name: f"editing:{name}" for name in ("replace", "lineinfile", "blockinfile")},
    **dict.fromkeys(("get_url", "uri", "assemble"), "unseen:changes_file"),
    **dict.fromkeys(("unarchive", "git", "subversion"), "unseen:fills_folder"),
}
MODULES = {f"ansible.builtin.{name}": Module(f"files.{handler}") for name, handler in _HANDLERS.items()}
MODULES |= dict.fromkeys(
    (f"community.general.{name}" for name in ("ini_file", "xml")), Module("files.unseen:changes_file")
)
MODULES |= dict.fromkeys(
    ("ansible.posix.synchronize", "ansible.builtin.synchronize"), Module("files.copying:synchronize")
)
LOOKUPS: dict[str, str] = {}
