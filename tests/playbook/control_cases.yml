# Roles that the interpreter and the real ansible-playbook both run. Each leaves its answer in `out`.
fact_types: |
  - set_fact: {a: 1, b: "1", c: "{{ number }}", d: "{{ number + 1 }}", e: [1, "{{ word }}"], f: null, g: 1.5}
  - set_fact: {out: "{{ [a, b, c, d, e, f, g] }}"}
fact_booleans: |
  - set_fact: {a: "yes", b: "False", c: "on", d: "{{ 'no' }}", e: ["true"], f: "TRUE "}
  - set_fact: {out: "{{ [a, b, c, d, e, f] }}"}
fact_pairs: |
  - set_fact: a=1 b="x y" c={{ [1, 2] }} d='it\'s' e=a\tb f=no g={{ word | upper }}-z h=x=y i=
  - set_fact: {out: "{{ [a, b, c, d, e, f, g, h, i] }}"}
fact_pairs_folded: |
  - set_fact: >
      a="{{ word }} two"
      b={% if number > 1 %}big{% else %}small{% endif %}
  - set_fact: {out: "{{ [a, b] }}"}
fact_templated_key: |
  - set_fact: {"{{ item.key }}_x": "{{ item.value }}"}
    with_dict: {a: 1, b: two}
  - set_fact: {out: "{{ [a_x, b_x] }}"}
fact_from_mapping: |
  - set_fact: "{{ {'out': word} }}"
fact_from_args_mapping: |
  - set_fact:
    args: "{{ {'out': word} }}"
fact_args: |
  - set_fact:
    args: {out: "{{ word }}"}
fact_args_lose: |
  - set_fact: out=inline
    args: {out: args}
fact_action: |
  - action: set_fact a=1
  - action: {module: set_fact, b: 2}
  - local_action: set_fact c=3
  - local_action: {module: set_fact d=4, args: {e: 5}}
  - set_fact: {out: "{{ [a, b, c, d, e] }}"}
fact_qualified: |
  - ansible.builtin.set_fact: {out: 1, cacheable: true}
fact_omitted: |
  - set_fact: {a: "{{ nope | default(omit) }}", b: {c: "{{ omit }}", d: 1}}
  - set_fact: {out: "{{ [a is defined, b] }}"}
fact_siblings: |
  - set_fact: {word: new, out: "{{ word }}"}
fact_bad_name: |
  - set_fact: {a-b: 1}
fact_nothing: |
  - set_fact: {}
fact_undefined: |
  - set_fact: {out: before}
  - set_fact: {a: "{{ nope }}"}
fact_raw: |
  - set_fact: {a: "{% raw %}{{ word }}{% endraw %}", b: !unsafe "{{ word }}"}
  - set_fact: {out: "{{ [a, b] }}"}
fact_not_kept_on_failure: |
  - set_fact: {out: kept}
    failed_when: true
    ignore_errors: true
fact_seen_by_failed_when: |
  - set_fact: {out: 1}
    failed_when: out != 1
when_list: |
  - set_fact: {out: a}
    when: [number == 3, word == 'hello']
  - set_fact: {out: b}
    when: [false, nope]
when_undefined: |
  - debug:
    when: nope == 1
when_task_vars: |
  - set_fact: {out: "{{ local }}"}
    vars: {local: "{{ word }}!"}
    when: local == 'hello!'
task_vars_under_facts: |
  - set_fact: {a: fact}
  - set_fact: {out: "{{ [a, word] }}"}
    vars: {a: task, word: task}
register_skipped: |
  - {debug: {}, when: false, register: r}
  - set_fact: {out: "{{ [r is skipped, r is failed, r is changed, r.failed is defined, r.stdout is defined] }}"}
register_debug: |
  - {debug: {msg: "{{ word }}"}, register: a}
  - {debug: {var: number}, register: b}
  - {debug: {msg: x, verbosity: 2}, register: c}
  - set_fact: {out: "{{ [a.msg, a.changed, a.failed, b.number, c is skipped] }}"}
register_facts: |
  - {set_fact: {a: "{{ item }}"}, loop: [x, y], register: r}
  - set_fact: {out: "{{ r.results | map(attribute='ansible_facts.a') | list }}"}
register_loop: |
  - {debug: {msg: "{{ item }}"}, loop: [a, b], when: item == 'b', register: r}
  - set_fact:
      out: "{{ [r.changed, r is skipped, r.results[0].skipped, r.results[0].item, r.results[1].msg, r.msg, r.keys() | sort] }}"
register_loop_skipped: |
  - {debug: {}, loop: [a], when: false, register: r}
  - {debug: {}, loop: [], register: e}
  - set_fact: {out: "{{ [r is skipped, e is skipped, e.results] }}"}
register_loop_failed: |
  - {fail: {}, loop: [a, b], when: item == 'a', register: r, ignore_errors: true}
  - set_fact: {out: "{{ [r is failed, r.results[0].failed, r.results[1] is skipped, r.msg] }}"}
register_within_loop: |
  - debug: {msg: "{{ item }}"}
    loop: [a, b, c]
    register: r
    when: r.msg | default('') != 'b'
  - set_fact: {out: "{{ r.results | map(attribute='msg') | select('defined') | list }}"}
loop_accumulates: |
  - set_fact: {out: "{{ out | default([]) + [item ~ index] }}"}
    loop: "{{ letters }}"
    loop_control: {index_var: index}
loop_extended: |
  - set_fact: {out: "{{ out | default([]) + [[x, ansible_loop.index, ansible_loop.last, ansible_loop.previtem | default('-')]] }}"}
    loop: [a, b]
    loop_control: {loop_var: x, extended: true}
loop_variable_ends: |
  - {debug: {}, loop: [a]}
  - set_fact: {out: "{{ item is defined }}"}
loop_over_text: |
  - {debug: {}, loop: "{{ word }}"}
loop_over_mapping: |
  - {debug: {}, loop: "{{ sizes }}"}
loop_undefined: |
  - {debug: {}, loop: "{{ nope }}"}
loop_undefined_skipped: |
  - {debug: {}, loop: "{{ nope }}", when: nope is defined}
  - {debug: {}, with_items: "{{ nope }}", when: nope is defined}
loop_undefined_item_condition: |
  - {debug: {}, with_items: "{{ nope }}", when: item == 1}
loop_failure_keeps_no_facts: |
  - {set_fact: {out: "{{ item.a }}"}, loop: [{a: 1}, {b: 2}], ignore_errors: true}
loop_over_fact: |
  - set_fact: {item: fact}
  - {set_fact: {out: "{{ item }}"}, loop: [looped]}
with_items: |
  - set_fact: {out: "{{ out | default([]) + [item] }}"}
    with_items: [[1, [2]], "{{ letters }}", z]
with_items_text: |
  - {set_fact: {out: "{{ item }}"}, with_items: letters}
with_items_mapping: |
  - {set_fact: {out: "{{ item }}"}, with_items: "{{ sizes }}"}
  - {fail: {}, with_items: "{{ {} }}"}
with_others: |
  - {set_fact: {out: "{{ out | default([]) + [item] }}"}, with_nested: [[1, 2], [a]]}
  - {set_fact: {out: "{{ out + [item] }}"}, with_together: [[1, 2], [a]]}
  - {set_fact: {out: "{{ out + [item] }}"}, with_sequence: start=1 end=2}
  - {set_fact: {out: "{{ out + [item] }}"}, with_indexed_items: [a]}
  - {set_fact: {out: "{{ out + [item] }}"}, with_list: [[a]]}
  - {set_fact: {out: "{{ out + [item.1] }}"}, with_subelements: [[{k: [1, 2]}], k]}
assert_passes: |
  - assert: {that: [number == 3, "'h' in word"], success_msg: fine}
    register: r
  - assert: that="number > 1"
  - set_fact: {out: "{{ r.msg }}"}
assert_fails: |
  - assert: {that: [number == 3, number == 4, nope], fail_msg: "no {{ word }}"}
    register: r
    ignore_errors: true
  - set_fact: {out: "{{ [r.msg, r.assertion, r.evaluated_to, r.failed] }}"}
assert_stops: |
  - assert: {that: number == 4}
assert_list_variable: |
  - assert: {that: "{{ checks }}"}
    vars: {checks: [number == 3, number == 4]}
assert_without_that: |
  - assert: {msg: x}
assert_undefined_message: |
  - assert: {that: true, fail_msg: "{{ nope }}"}
debug_undefined_var: |
  - debug: var=nope
debug_undefined_message: |
  - debug: msg={{ nope }} verbosity=3
debug_wrong_argument: |
  - debug: {mgs: x}
debug_wrong_type: |
  - debug: {verbosity: high}
fail_overruled: |
  - {fail: {msg: x}, failed_when: false, register: r}
  - set_fact: {out: "{{ [r.failed, r.failed_when_result, r.msg] }}"}
failed_when_list: |
  - {debug: {}, failed_when: [true, false]}
  - {debug: {msg: x}, register: r, changed_when: r.msg == 'x'}
  - set_fact: {out: "{{ r.changed }}"}
failed_when_cannot_save_undefined: |
  - {debug: {msg: "{{ nope }}"}, failed_when: false}
ignore_errors_templated: |
  - {fail: {}, ignore_errors: "{{ number == 3 }}"}
  - set_fact: {out: went on}
  - {fail: {}, ignore_errors: "{{ number == 4 }}"}
until_holds: |
  - {debug: {msg: x}, register: r, until: r.msg == 'x', delay: 0}
  - set_fact: {out: "{{ r.attempts }}"}
until_never: |
  - {debug: {msg: x}, register: r, until: r.msg == 'y', retries: 1, delay: 0}
never_tag: |
  - {fail: {}, tags: [never, debug]}
block_order: |
  - block:
    - set_fact: {out: [a]}
    - fail:
    - set_fact: {out: "{{ out + ['b'] }}"}
    rescue:
    - set_fact: {out: "{{ out + ['c'] }}"}
    always:
    - set_fact: {out: "{{ out + ['d'] }}"}
  - set_fact: {out: "{{ out + ['e'] }}"}
block_always_after_failure: |
  - block: [{fail: {}}]
    always: [{set_fact: {out: always}}]
block_rescue_fails: |
  - block:
    - block: [{fail: {}}]
      rescue: [{fail: {}}]
      always: [{set_fact: {out: [inner]}}]
    rescue: [{set_fact: {out: "{{ out + ['outer'] }}"}}]
block_rescues_undefined: |
  - block: [{debug: {msg: "{{ nope }}"}}]
    rescue: [{set_fact: {out: rescued}}]
block_when_each_task: |
  - when: out is not defined
    block:
    - set_fact: {out: first}
    - set_fact: {out: second}
block_keywords: |
  - vars: {a: block, b: block}
    ignore_errors: true
    block:
    - fail:
    - {set_fact: {out: "{{ [a, b] }}"}, vars: {b: task}}
    rescue: [{set_fact: {out: rescued}}]
block_module_defaults: |
  - module_defaults: {debug: {msg: usual}}
    block: [{debug: {}, register: r}]
  - set_fact: {out: "{{ r.msg }}"}
include_when_once:
  tasks/main.yml: "- {include_tasks: more.yml, when: out is not defined}"
  tasks/more.yml: "[{set_fact: {out: first}}, {set_fact: {out: second}}]"
import_when_each_task:
  tasks/main.yml: "- {import_tasks: more.yml, when: out is not defined}"
  tasks/more.yml: "[{set_fact: {out: first}}, {set_fact: {out: second}}]"
include_vars_over_facts:
  tasks/main.yml: |
    - set_fact: {a: fact, out: []}
    - {include_tasks: more.yml, vars: {a: include}}
    - {import_tasks: more.yml, vars: {a: import}}
  tasks/more.yml: "- set_fact: {out: '{{ out + [a] }}'}"
include_loop:
  tasks/main.yml: |
    - include_tasks: {file: "{{ part }}.yml"}
      loop: [one, two, one]
      loop_control: {loop_var: part}
      when: out is not defined
  tasks/one.yml: "- {set_fact: {out: '{{ out | default([]) + [part ~ item] }}'}, loop: [1, 2]}"
  tasks/two.yml: "- set_fact: {out: '{{ out + [part] }}'}"
include_nested_paths:
  tasks/main.yml: "- include_tasks: sub/a.yml"
  tasks/sub/a.yml: "[{include_tasks: b.yml}, {include_tasks: c.yml}, {include_tasks: sub/d.yml}]"
  tasks/sub/b.yml: "- set_fact: {out: [sub]}"
  tasks/b.yml: "- set_fact: {out: [top]}"
  tasks/c.yml: "- set_fact: {out: '{{ out + [1] }}'}"
  tasks/sub/d.yml: "- set_fact: {out: '{{ out + [2] }}'}"
import_nested_paths:
  tasks/main.yml: "- import_tasks: sub/a.yml"
  tasks/sub/a.yml: "[{import_tasks: b.yml}, {include_tasks: c.yml}]"
  tasks/sub/b.yml: "- set_fact: {out: [sub]}"
  tasks/b.yml: "- set_fact: {out: [top]}"
  tasks/sub/c.yml: "- set_fact: {out: '{{ out + [1] }}'}"
include_recursion:
  tasks/main.yml: |
    - set_fact: {out: "{{ out | default([]) + [0] }}"}
    - {include_tasks: main.yml, when: out | length < 4}
include_empty:
  tasks/main.yml: "[{include_tasks: empty.yml}, {set_fact: {out: 1}}]"
  tasks/empty.yml: ""
include_undefined_rescued: |
  - block: [{include_tasks: "{{ nope }}"}]
    rescue: [{set_fact: {out: rescued}}]
include_missing_skipped: |
  - {include_tasks: absent.yml, when: false}
include_keeps_ignore_errors:
  tasks/main.yml: "- {include_tasks: more.yml, ignore_errors: true}"
  tasks/more.yml: "- fail:"
include_apply:
  tasks/main.yml: "[{include_tasks: {file: more.yml, apply: {ignore_errors: true}}}, {import_tasks: more.yml, ignore_errors: true}]"
  tasks/more.yml: "- fail:"
include_first_found:
  tasks/main.yml: "- {include_tasks: '{{ item }}', with_first_found: [absent.yml, more.yml]}"
  tasks/more.yml: "- set_fact: {out: found}"
role_variables:
  tasks/main.yml: "- set_fact: {out: '{{ [a, word, number, role_name, role_path | basename] }}'}"
  defaults/main.yml: "{a: '{{ number }}', word: default}"
  vars/main.yml: "{number: 9}"
role_variable_folders:
  tasks/main.yaml: "- set_fact: {out: '{{ [a, b] }}'}"
  defaults/main/1.yml: "{a: 1, b: 1}"
  defaults/main/2.yml: "{b: 2}"
role_files:
  tasks/main.yml: "- set_fact: {out: \"{{ [lookup('file', 'a.txt'), lookup('template', 'b.j2')] }}\"}"
  files/a.txt: text
  templates/b.j2: "{{ word }}"
role_included_is_private:
  tasks/main.yml: |
    - set_fact: {a: fact}
    - {include_role: {name: private, tasks_from: other}, vars: {a: given}}
    - set_fact: {out: "{{ out + [hidden is defined] }}"}
  defaults/main.yml: "mine: outer"
  ../private/defaults/main.yml: "hidden: 1"
  ../private/tasks/other.yml: "- set_fact: {out: '{{ [a, hidden, role_name, mine] }}'}"
role_imported_is_public:
  tasks/main.yml: |
    - set_fact: {a: fact}
    - {import_role: {name: imported}, vars: {a: given}}
    - set_fact: {out: "{{ out + [shown is defined] }}"}
  ../imported/defaults/main.yml: "shown: 1"
  ../imported/tasks/main.yml: "- set_fact: {out: '{{ [a] }}'}"
role_public:
  tasks/main.yml: "[{include_role: name=published public=true}, {set_fact: {out: '{{ published }}'}}]"
  ../published/vars/main.yml: "published: 1"
role_dependencies:
  meta/main.yml: |
    dependencies:
    - counted
    - counted
    - {role: counted, mark: again}
    - {role: counted, mark: skipped, when: false}
  tasks/main.yml: "- set_fact: {out: '{{ out + [mark] }}'}"
  ../counted/defaults/main.yml: "mark: default"
  ../counted/tasks/main.yml: "- set_fact: {out: '{{ out | default([]) + [mark] }}'}"
role_dependency_of_two_includes:
  tasks/main.yml: "[{include_role: {name: dependent}}, {include_role: {name: dependent}}]"
  ../dependent/meta/main.yml: "dependencies: [counted]"
role_included_in_a_loop:
  tasks/main.yml: "- {include_role: {name: counted}, vars: {mark: '{{ item }}'}, loop: [a, b]}"
role_only_once:
  tasks/main.yml: "- {include_role: {name: counted, allow_duplicates: false}, loop: [a, b]}"
role_only_once_of_two:
  tasks/main.yml: |
    - include_role: {name: counted, allow_duplicates: false}
    - include_role: {name: counted, allow_duplicates: false}
role_defaults_under_outer_vars:
  tasks/main.yml: "- include_role: {name: counted}"
  vars/main.yml: "mark: outer"
role_vars_against_outer_block:
  tasks/main.yml: "- {block: [{include_role: {name: own}}], vars: {mark: block}}"
  ../own/vars/main.yml: "mark: role"
  ../own/tasks/main.yml: "- set_fact: {out: '{{ mark }}'}"
include_vars_against_task_vars:
  tasks/main.yml: "- {include_tasks: more.yml, vars: {a: include}}"
  tasks/more.yml: "- {set_fact: {out: '{{ a }}'}, vars: {a: task}}"
include_nested_same_variable:
  tasks/main.yml: "- {include_tasks: more.yml, vars: {a: outer, b: outer}}"
  tasks/more.yml: "- {include_tasks: last.yml, vars: {a: inner}}"
  tasks/last.yml: "- set_fact: {out: '{{ [a, b] }}'}"
include_under_block_when:
  tasks/main.yml: "- {block: [{include_tasks: more.yml}], when: out is not defined}"
  tasks/more.yml: "[{set_fact: {out: first}}, {set_fact: {out: second}}]"
include_item_with_when:
  tasks/main.yml: "- {include_tasks: more.yml, with_dict: {a: 1, b: 2}, when: item.value > 1}"
  tasks/more.yml: "- set_fact: {out: '{{ out | default([]) + [item.key] }}'}"
task_name_undefined: |
  - {name: "{{ nope }}", set_fact: {out: 1}}
task_vars_unused_undefined: |
  - {set_fact: {out: 1}, vars: {a: "{{ nope }}"}}
loop_label_undefined: |
  - {debug: {}, loop: [1], loop_control: {label: "{{ item.nope }}"}}
loop_item_evaluated_again: |
  - {set_fact: {out: ["{{ item }}"]}, loop: ["{% raw %}{{ word }}{% endraw %}"]}
  - {set_fact: {out: "{{ out + [item] }}"}, with_items: ["{% raw %}{{ word }}{% endraw %}"]}
loop_null: |
  - {set_fact: {out: once}, loop: null}
loop_text_of_a_list: |
  - {set_fact: {out: "{{ item }}"}, loop: "[{{ number }}, 4]"}
environment_undefined: |
  - {debug: {}, environment: {A: "{{ nope }}"}}
changed_when_undefined: |
  - {debug: {}, changed_when: nope}
until_without_register: |
  - {set_fact: {out: 1}, until: out == 1}
rescue_sees_the_failure: |
  - block: [{fail: {msg: x}, register: r}]
    rescue: [{set_fact: {out: "{{ [r.msg, r.failed] }}"}}]
fact_keyword_name: |
  - set_fact: {class: 1}
fact_number_key: |
  - set_fact: {out: {1: a}}
  - set_fact: {out: "{{ out[1] }}"}
variables_file:
  tasks/main.yml: |
    - set_fact: {b: fact}
    - include_vars: more.yml
    - include_vars: {file: more.yml, name: box}
    - set_fact: {late: later}
    - set_fact: {out: "{{ [a, b, word, box.b] }}"}
  vars/more.yml: "{a: '{{ late | default(0) }}', b: file, word: file}"
variables_folder:
  tasks/main.yml: |
    - include_vars: {dir: many, ignore_files: [skip.yml], name: whole}
    - include_vars: {dir: many, depth: 1, files_matching: "^1", name: part}
    - set_fact: {out: "{{ [whole, part] }}"}
  vars/many/1.yml: "{a: 1, b: 1}"
  vars/many/2.json: '{"b": 2}'
  vars/many/skip.yml: "{skipped: 1}"
  vars/many/deep/1.yml: "{c: 3}"
variables_folder_stray_file:
  tasks/main.yml: "- include_vars: {dir: many}"
  vars/many/1.yml~: "a: 1"
variables_missing: |
  - include_vars: absent.yml
variables_not_a_mapping:
  tasks/main.yml: "- include_vars: list.yml"
  vars/list.yml: "[1]"
other_module_undefined: |
  - stat: {path: "{{ nope }}"}
