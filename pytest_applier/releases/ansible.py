"""What each modelled release of Ansible does."""

from __future__ import annotations

from pytest_applier.records import NamedTuple


class Ansible(NamedTuple):
    release: str
    # Results keep their type, containers are evaluated only where read, and a result is never evaluated again.
    data_tagging: bool = False
    # Fully qualified module and plugin names, such as `ansible.builtin.set_fact`.
    collections: bool = False
    has_k8s_facts: bool = True
    has_k8s_info: bool = False
    # `set_fact` turns the texts "true", "false", "yes" and "no" into booleans, unless `jinja2_native` is on.
    set_fact_reads_booleans: bool = True
    # `when: name` evaluates the text that the variable holds as an expression in turn.
    bare_conditionals: bool = True
    # The `include` keyword, as opposed to `include_tasks` and `import_playbook`.
    has_include: bool = True
    # The patch release that the model was measured on, for `ansible_version`.
    full: str = "2.7.18"
    # An `int` argument takes whole decimals such as "1.0", and a size such as "10K" may not be followed by other text.
    strict_number_arguments: bool = False
    # The `k8s` modules come from the kubernetes.core collection: `template`, `state: patched`, `src` found in `files/`.
    kubernetes_core: bool = False
    # Under `include_role`, a dependency runs each time that it is named, not once.
    repeats_dependencies: bool = True
    # `with_items` goes through the keys of a mapping, and a loop's `label` that cannot be evaluated fails the task.
    classic_loops: bool = True
    # `set_fact` refuses Python's keywords as names. Later, only Jinja's own literals.
    reserves_python_keywords: bool = True
    # `command` and `shell` take the `warn` argument.
    command_has_warn: bool = True
    # A loop whose items were all skipped is itself `skipped`.
    loops_report_skipped: bool = False
    # `set_fact` fails when it is given nothing to set.
    set_fact_needs_facts: bool = False
    # Every registered result has `failed`, a skipped one too, and `skipped` only when it is true.
    uniform_results: bool = False
    # An attribute of an undefined value is undefined in turn, so `missing.a | default(1)` works.
    chains_undefined: bool = False
    # A variable that reads an undefined name counts as undefined itself, rather than failing at once.
    defers_undefined: bool = False
    # `map`, `select` and their like give lists rather than generators.
    unrolls_generators: bool = False
    # Text from `string` and `to_json` is never read back. Before, only the template that names the filter is spared.
    marks_text: bool = False
    # `omit` also drops the keys of mappings that are inside a list.
    omits_inside_lists: bool = False
    # `result | failed`, as well as `result is failed`.
    tests_as_filters: bool = True
    # Filters and tests take the options and defaults that came with ansible-core, such as `combine(list_merge=)`.
    core_plugins: bool = False
    # A role's `meta/argument_specs.yml` is checked before its tasks run.
    validates_role_arguments: bool = False
    # `meta: flush_handlers` honours its `when`.
    flushes_handlers_conditionally: bool = False
    # `meta: end_role`.
    has_end_role: bool = False
    # The keywords `sudo`, `su` and `always_run`.
    has_sudo: bool = True
    # `vars` may be a list of mappings.
    takes_vars_as_list: bool = True
    # A keyword that means nothing where it stands, as `become` on an `include_tasks`, is an error and no warning.
    refuses_stray_keywords: bool = False
    # A keyword such as `become` fails on text that is no boolean. Before, that counts as false.
    strict_boolean_keywords: bool = False
    # `vars_from` and its like fail even where the role has no such folder at all.
    needs_folder_of_entry_point: bool = False
    # Modelled filters, tests, functions and `filter(option)`s that this release does not have.
    lacks: frozenset[str] = frozenset()


_SINCE_2_19 = frozenset({"b64encode(urlsafe)", "b64decode(urlsafe)", "template(trim_blocks)", "sequence(no term)"})
_SINCE_CORE = _SINCE_2_19 | frozenset(
    {"timedout", "uri", "urn", "template(comment_start_string)", "template(comment_end_string)"}
    | {"commonpath", "normpath", "path_join", "split", "items", "undef", "truthy", "falsy", "url"}
    | {"combine(list_merge)", "flatten(skip_nulls)", "version(version_type)", "regex_replace(count)"}
)
_SINCE_2_8 = {"contains", "urldecode", "dict2items(key_name)", "ternary(none_val)", "unique(case_sensitive)"}
_SINCE_2_8 |= {"match(number)", "now", "template(variable_start_string)", "template(variable_end_string)"}
_ANSIBLE_2_7 = Ansible("2.7", lacks=_SINCE_CORE | _SINCE_2_8)
ANSIBLE_2_9 = _ANSIBLE_2_7._replace(
    release="2.9",
    full="2.9.27",
    collections=True,
    has_k8s_info=True,
    chains_undefined=True,
    omits_inside_lists=True,
    tests_as_filters=False,
    has_sudo=False,
    refuses_stray_keywords=True,
    lacks=_SINCE_CORE,
)
_ANSIBLE_2_18 = ANSIBLE_2_9._replace(
    release="2.18",
    full="2.18.19",
    strict_number_arguments=True,
    kubernetes_core=True,
    command_has_warn=False,
    repeats_dependencies=False,
    loops_report_skipped=True,
    set_fact_needs_facts=True,
    has_k8s_facts=False,
    bare_conditionals=False,
    has_include=False,
    defers_undefined=True,
    unrolls_generators=True,
    marks_text=True,
    core_plugins=True,
    validates_role_arguments=True,
    flushes_handlers_conditionally=True,
    has_end_role=True,
    takes_vars_as_list=False,
    strict_boolean_keywords=True,
    lacks=_SINCE_2_19,
)
_ANSIBLE_2_21 = _ANSIBLE_2_18._replace(
    release="2.21",
    full="2.21.6",
    uniform_results=True,
    data_tagging=True,
    set_fact_reads_booleans=False,
    classic_loops=False,
    reserves_python_keywords=False,
    needs_folder_of_entry_point=True,
    lacks=frozenset(),
)
# Each model, under the first release that it stands for.
ANSIBLES = {(0, 0): _ANSIBLE_2_7, (2, 8): ANSIBLE_2_9, (2, 13): _ANSIBLE_2_18, (2, 19): _ANSIBLE_2_21}
