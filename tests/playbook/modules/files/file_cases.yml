# Each case is a role. `here` is a folder of its own in the project, and `expected` is what real Ansible leaves in `out`.
template_then_lookup:
  files: {templates/a.j2: "port: {{ 80 + 1 }}\n"}
  tasks: |
    - {template: {src: a.j2, dest: "{{ here }}/a.yml", mode: "0644"}, register: first}
    - {template: {src: a.j2, dest: "{{ here }}/a.yml"}, register: second}
    - template: {src: a.j2, dest: "{{ here }}"}
    - include_vars: "{{ here }}/a.yml"
    - set_fact:
        out: "{{ [lookup('file', here ~ '/a.j2'), port, first.changed, second.changed, first.checksum, first.size] }}"
  expected: ["port: 81", 81, true, false, b4776727ecc4b49c01ca6fb9e315be299e53927b, 9]
template_options:
  files: {templates/a.j2: "  {% if true %}\n[[ 1 ]] {{ x }}\n  {% endif %}\n"}
  tasks: |
    - template: {src: a.j2, dest: "{{ here }}/a", lstrip_blocks: true, variable_start_string: "[[", variable_end_string: "]]"}
    - {slurp: {src: "{{ here }}/a"}, register: read}
    - set_fact: {out: "{{ read.content }}"}
  expected: MSB7eyB4IH19Cg==
a_lookup_sees_each_new_content:
  files: {vars/main.yml: "motd: \"{{ lookup('file', here ~ '/motd') }}\""}
  tasks: |
    - copy: {content: one, dest: "{{ here }}/motd"}
    - set_fact: {before: "{{ motd }}"}
    - copy: {content: {a: [1]}, dest: "{{ here }}/motd"}
    - {copy: {content: three, dest: "{{ here }}/motd", force: false}, register: kept}
    - set_fact: {out: "{{ [before, motd | string | length, kept.changed] }}"}
  expected: [one, 10, false]
folders:
  files: {files/set/a.yml: a, files/set/.b.yml: b, files/set/deep/c.yml: c, files/set/d.txt: d}
  tasks: |
    - copy: {src: set, dest: "{{ here }}"}
    - copy: {src: set/, dest: "{{ here }}/flat"}
    - {file: {path: "{{ here }}/flat/deep", state: absent}, register: gone}
    - {file: {path: "{{ here }}/flat/deep", state: absent}, register: again}
    - {find: {paths: "{{ here }}", patterns: "*.yml", recurse: true}, register: all}
    - {find: {paths: "{{ here }}/set", file_type: any, hidden: true, excludes: ['d\.'], use_regex: true}, register: top}
    - {find: {paths: "{{ here }}/none"}, register: nothing}
    - set_fact:
        out:
          all: "{{ all.files | map(attribute='path') | map('relpath', here) | sort }}"
          top: "{{ top.files | map(attribute='path') | map('basename') | sort }}"
          glob: "{{ query('fileglob', here ~ '/flat/*') | map('basename') | sort }}"
          rest: "{{ [all.matched, top.examined, nothing.matched, gone.changed, again.changed] }}"
  expected:
    all: [flat/a.yml, set/a.yml, set/deep/c.yml]
    top: [.b.yml, a.yml, deep]
    glob: [a.yml, d.txt]
    rest: [3, 4, 0, true, false]
temporary_folder:
  tasks: |
    - {tempfile: {state: directory, suffix: .x}, register: made}
    - {stat: {path: "{{ made.path }}/a"}, register: before}
    - file: {path: "{{ made.path }}/a", state: touch}
    - {stat: {path: "{{ made.path }}/a"}, register: after}
    - {stat: {path: "{{ made.path }}"}, register: folder}
    - file: {path: "{{ made.path }}", state: absent}
    - set_fact:
        out: "{{ [made.path[-2:], before.stat, after.stat.size, after.stat.isreg, folder.stat.isdir, made.path is exists] }}"
  expected: [.x, {exists: false}, 0, true, true, false]
edits:
  tasks: |
    - copy: {content: "a: 1\nb: 2\nb: 3\nc: 4", dest: &path "{{ here }}/a"}
    - replace: {path: *path, regexp: '^(a): \d$', replace: '\1: [one]'}
    - lineinfile: {path: *path, regexp: "^b:", line: "b: last"}
    - lineinfile: {path: *path, regexp: '^(c): (\d)', line: '\2: \1', backrefs: true}
    - lineinfile: {path: *path, line: after, insertafter: "^b", firstmatch: true}
    - {lineinfile: {path: *path, line: after}, register: again}
    - lineinfile: {path: *path, search_string: "b: 2", state: absent}
    - blockinfile: {path: *path, block: old, insertbefore: "^4"}
    - blockinfile: {path: *path, block: "new\nlines"}
    - lineinfile: {path: "{{ here }}/b", line: made, create: true}
    - set_fact: {out: "{{ lookup('file', here ~ '/a').splitlines() + [again.changed, lookup('file', here ~ '/b')] }}"}
  expected:
    ["a: [one]", after, "b: last", "# BEGIN ANSIBLE MANAGED BLOCK", new, lines, "# END ANSIBLE MANAGED BLOCK", "4: c",
     false, made]
edit_of_nothing:
  tasks: |
    - lineinfile: {path: "{{ here }}/a", line: a}
no_such_folder:
  tasks: |
    - copy: {content: a, dest: "{{ here }}/none/a"}
no_such_template:
  tasks: |
    - template: {src: none.j2, dest: "{{ here }}/a"}
fault_in_a_template_that_is_never_used:
  files: {templates/a.j2: "{{ missing }}"}
  tasks: |
    - template: {src: a.j2, dest: "{{ here }}/a"}
misspelt_argument:
  tasks: |
    - copy: {content: a, dest: "{{ here }}/a", mod: "0644"}
misspelt_state:
  tasks: |
    - file: {path: "{{ here }}/a", state: dir}
mode_of_nothing:
  tasks: |
    - file: {path: "{{ here }}/a", mode: "0644"}
slurp_of_nothing:
  tasks: |
    - slurp: {src: "{{ here }}/a"}
content_into_a_folder:
  tasks: |
    - copy: {content: a, dest: "{{ here }}"}
fetch_flat:
  tasks: |
    - copy: {content: text, dest: "{{ here }}/a"}
    - fetch: {src: "{{ here }}/a", dest: "{{ here }}/b", flat: "on"}
    - set_fact: {out: "{{ lookup('file', here + '/b') }}"}
  expected: text
