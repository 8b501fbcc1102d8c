"""Every option, once. Flags, ini keys, profiles and the keywords of `applier.run` all come from this table.

It loads on every pytest run, on Python 2.7 too, so it imports nothing.
"""

# What an option takes: nothing, one value, or one value for each use.
SWITCH, TEXT, TEXTS = "switch", "text", "texts"

# name, kind, placeholder, help
OPTIONS = (
    ("check", TEXTS, "PATH", "check this playbook, role, operator or inventory, or those under PATH; bare, search"),
    ("inventory", TEXTS, "PATH", "check this inventory, or those found under PATH; bare, search the test paths"),
    ("var", TEXTS, "K=V|@FILE", "extra variables, as Ansible's -e"),
    ("playbook", TEXT, "FILE", "the playbook that uses the role (default: the only one beside the inventory)"),
    ("hosts", TEXT, "PATTERN", "hosts to check, in order (default: the playbook's, or the first of seed-hosts)"),
    ("tags", TEXTS, "TAG,...", "run only the tasks with these tags, as Ansible's --tags"),
    ("skip_tags", TEXTS, "TAG,...", "leave out the tasks with these tags, as Ansible's --skip-tags"),
    ("resource", TEXTS, "FILE", "a custom resource for an operator to reconcile, in place of its samples"),
    ("twice", SWITCH, "", "run everything a second time on the same cluster, and report what changes"),
    ("explore", TEXT, "RUNS", "vary the inputs until every task and template branch has run; bare, at most 300 runs"),
    ("input", TEXT, "JSON", "run once with these inputs, as a finding of exploring gives them"),
    ("load_plugins", SWITCH, "", "run the project's own filter and test plugins, which are code"),
    ("toolchain", TEXTS, "KEY=VALUE,...", "role=, ansible=, native=, python=, platform=; repeat it for a matrix"),
    ("cluster", TEXT, "CLUSTER", "fake (default), apiserver, kind, kind:NAME or context:NAME"),
    ("allow_writes", SWITCH, "", "write to a context: cluster, instead of making dry runs"),
    ("keep_cluster", SWITCH, "", "leave the kind cluster running, to reuse it as kind:NAME"),
    ("seed", TEXTS, "PATH", "file, folder or URL of manifests that the cluster holds at the start"),
    ("empty_cluster", SWITCH, "", "take the cluster to hold only what is seeded, so that anything else is absent"),
    ("schemas", TEXTS, "DIR|URL", "schemas of custom kinds, laid out as GROUP/KIND_VERSION.json"),
    ("settle", SWITCH, "", "do what controllers would after each write: workloads become ready, and claims bind"),
    ("url_map", TEXTS, "PREFIX=DIR", "read URLs that start with PREFIX from a folder"),
    ("offline", SWITCH, "", "make no requests; a URL that is not mapped or cached is not verified"),
    ("roles_path", TEXTS, "DIR", "where step roles are"),
    ("allow_read", TEXTS, "DIR", "let inventories read a folder outside the project"),
    ("limits", TEXT, "FACTOR", "multiply the limits on the size of input and on the work that it takes"),
    ("strict", SWITCH, "", "fail items that warn or are not verified"),
    ("fail_under", TEXT, "PERCENT", "fail when a smaller share of items is verified"),
    ("ignore", TEXTS, "CODE[:GLOB]", "drop findings with this code, for item ids that match"),
    ("error", TEXTS, "CODE[:GLOB]", "fail on warnings and skips with this code, for item ids that match"),
    ("baseline", TEXT, "FILE", "accept the findings listed in FILE, and fail on any other; bare, applier-baseline.txt"),
    ("update_baseline", SWITCH, "", "write the findings of this run to the baseline (default: applier-baseline.txt)"),
    ("fix", SWITCH, "", "edit the files where a rerun confirms that the edit mends a finding, and then check them"),
    ("diff", TEXT, "REF", "show how the objects differ from those of this git revision"),
    ("record", TEXT, "DIR", "save the URLs and cluster objects that the run reads"),
    ("replay", TEXT, "DIR", "read what was recorded, instead of the network and the cluster"),
    ("profile", TEXTS, "NAME", "use the settings of [tool.pytest-applier.profiles.NAME] in pyproject.toml"),
    ("report", TEXTS, "FILE", "write a .json, .sarif, .md, .lcov or .patch report"),
    ("render", TEXT, "DIR", "write the final manifests, Secrets included"),
    ("export", TEXT, "DIR", "write what the cluster ends up holding, for Kustomize and Argo CD"),
)

# What these mean without a value.
BARE = {"check": "", "inventory": "", "explore": "300", "baseline": True}
