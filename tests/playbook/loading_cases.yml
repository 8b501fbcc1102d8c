# Keywords in the right and the wrong place. loading_answers.json says which of them each release of Ansible fails on.

# Each is the one task of a play.
tasks:
- |-
  debug:
  listen: a
- |-
  include_tasks: u.yml
  listen: a
- |-
  block: [{debug: {}, listen: a}]
- |-
  debug:
  listen: a
  when: false
- 'include_tasks: u.yml a=1'
- 'include_tasks: {file: u.yml, vars: {a: 1}}'
- 'import_tasks: {file: u.yml, apply: {tags: a}}'
- 'include_tasks: {name: u.yml}'
- 'include_tasks: {file: u.yml, apply: {loop: [1]}}'
- 'include_tasks: {file: u.yml, apply: a}'
- 'include_role: {name: r, vars: {a: 1}}'
- 'include_role: {name: r, tasks_form: other}'
- 'import_role: {name: r, when: true}'
- 'include_role: {role: r}'
- 'include_role: r'
- 'import_role: {name: r, apply: {tags: a}}'
- 'include_role: {name: r, tasks_from: [other]}'
- 'include_role: {name: r, tasks_from: nope}'
- 'include_role: {name: r, vars_from: nope}'
- 'include_role: {name: r, allow_duplicates: false, public: true}'
- 'include_role: {name: r, private: true}'
- |-
  include_tasks: u.yml
  become: true
- |-
  include_tasks: u.yml
  delegate_to: localhost
- |-
  include_role: {name: r}
  become: true
- |-
  include_role: {name: r}
  delegate_to: localhost
- |-
  include_tasks: u.yml
  environment: {A: b}
- |-
  include_tasks: u.yml
  until: true
- |-
  include_tasks: u.yml
  retries: 3
- |-
  include_tasks: u.yml
  register: a
- |-
  include_tasks: u.yml
  ignore_errors: true
  no_log: true
  run_once: true
  debugger: never
  collections: [a.b]
- |-
  include_tasks: u.yml
  changed_when: false
- |-
  include_tasks: u.yml
  notify: a
- |-
  include_tasks: u.yml
  module_defaults: {}
- |-
  include_tasks: u.yml
  connection: local
- |-
  include_tasks: u.yml
  check_mode: false
- |-
  include_tasks: u.yml
  any_errors_fatal: true
- |-
  import_tasks: u.yml
  become: false
  register: a
- |-
  block: [{debug: {}}]
  loop: [1]
- |-
  block: [{debug: {}}]
  register: a
- |-
  block: [{debug: {}}]
  until: true
- |-
  block: [{debug: {}}]
  changed_when: false
- |-
  block:
    debug: {}
- 'rescue: [{debug: {}}]'
- |-
  block: []
  rescue: [{debug: {}}]
- 'block:'
- 'name: only a name'
- |-
  debug: {msg: a}
  loop: [1]
  with_items: [1]
- |-
  debug: {msg: a}
  with_item: [1]
- |-
  debug: {msg: a}
  loop: [1]
  loop_control: {loopvar: a}
- |-
  debug: {msg: a}
  loop: [1]
  loop_control: a
- |-
  debug: {msg: a}
  loop: [1]
  loop_var: a
- |-
  debug: {msg: a}
  loop: {a: 1}
- |-
  debug: {msg: a}
  loop:
- |-
  debug: {msg: a}
  with_dict: [1]
- |-
  debug: {msg: a}
  vars: [a]
- |-
  debug: {msg: a}
  vars: [{a: 1}]
- |-
  debug: {msg: a}
  vars: {a-b: 1}
- |-
  debug: {msg: a}
  vars: {1a: 1}
- |-
  debug: {msg: a}
  vars: a
- |-
  debug: {msg: a}
  tags: {a: 1}
- |-
  debug: {msg: a}
  retries: many
  until: true
- |-
  debug: {msg: a}
  delay: 5s
  until: true
- |-
  debug: {msg: a}
  no_log: "{{ nope }}"
- |-
  debug: {msg: a}
  become: maybe
- |-
  debug: {msg: a}
  environment: A=b
- |-
  debug: {msg: a}
  environment: "{{ nope }}"
- |-
  debug: {msg: a}
  timeout: 5m
- |-
  debug: {msg: a}
  run_once: "{{ nope }}"
- |-
  debug: {msg: a}
  sudo: true
- |-
  debug: {msg: a}
  retries: "{{ nope }}"
  until: true
- 'debug: {mgs: a}'
- 'assert: {that: true, message: a}'
- 'assert: {}'
- |-
  fail: {message: a}
  when: false
- 'set_fact: {a-b: 1}'
- 'meta: flush_handler'
- |-
  meta: end_play
  loop: [1]
- 'include_vars: {file: v.yml, nmae: a}'
- 'add_host: {groups: a}'
- |-
  debug: {msg: a}
  with_items: [1]
  loop: [1]
- |-
  debug: {msg: a}
  with_items: [1]
  with_list: [1]
- |-
  debug: {msg: a}
  vars: {class: 1}
- |-
  debug: {msg: a}
  vars: {none: 1}
- |-
  debug: {msg: a}
  vars: []
- |-
  block: [{debug: {}}]
  rescue:
- |-
  block: [{debug: {}}]
  always:
- 'block: []'
- |-
  block: [{debug: {}}]
  vars: {a-b: 1}
- |-
  debug: {msg: a}
  retries: "{{ omit }}"
  until: true
- |-
  debug: {msg: a}
  retries: "3"
  delay: "1"
  until: true
- |-
  debug: {msg: a}
  become: "{{ none }}"
- |-
  debug: {msg: a}
  become: ""
- |-
  include_tasks: u.yml
  static: no
- 'local_action: include_tasks u.yml'
- 'action: include_tasks u.yml'
- |-
  include_tasks: u.yml
  args: {apply: {tags: a}}
- 'include_tasks: {file: u.yml, apply: "{{ {} }}"}'
- 'include_role: name=r tasks_from=other'
- |-
  debug: {msg: a}
  loop: [1]
  loop_control: []
- |-
  debug: {msg: a}
  loop: [1]
  loop_control: {name: a}
- |-
  debug: {msg: a}
  loop: [1]
  loop_control: {when: true}

# Each holds the keywords of a play for localhost.
plays:
- 'task: []'
- 'tasks: {debug: {}}'
- 'vars: [a]'
- 'vars: [{a: 1}]'
- 'vars: {a-b: 1}'
- 'roles: r'
- 'roles: [{name: r, loop: [1]}]'
- 'roles: [{roles: r}]'
- 'vars_files: v.yml'
- 'when: true'
- 'handlers: {a: 1}'
- 'sudo: true'
- 'order: random'
- 'become: maybe'
- |-
  environment: A=b
  tasks: [{debug: {}}]
- |-
  tasks:
  - import_playbook: p.yml
- |-
  tasks:
  -
  - debug: {}
- |-
  tasks:
  - debug
- |-
  pre_tasks:
  vars:
  roles:
  handlers:
- 'vars_prompt: [{prompt: a}]'
- |-
  serial: half
  tasks: [{debug: {}}]
- |-
  serial: 1.5
  tasks: [{debug: {}}]
- |-
  serial: '1'
  tasks: [{debug: {}}]
- |-
  serial: 50 %
  tasks: [{debug: {}}]
- |-
  serial: 1.5%
  tasks: [{debug: {}}]
- |-
  serial: [1, all]
  tasks: [{debug: {}}]
- |-
  serial: -1
  tasks: [{debug: {}}]
- |-
  serial: true
  tasks: [{debug: {}}]
- |-
  serial:
  tasks: [{debug: {}}]
- |-
  serial: {a: 1}
  tasks: [{debug: {}}]
- |-
  strategy: Free
  tasks: [{debug: {}}]
- |-
  strategy: liner
  tasks: [{debug: {}}]
- |-
  strategy: free
  tasks: [{debug: {}}]
- |-
  strategy: ansible.builtin.linear
  tasks: [{debug: {}}]
- |-
  force_handlers: maybe
  tasks: [{debug: {}}]
- |-
  max_fail_percentage: some
  tasks: [{debug: {}}]
- |-
  max_fail_percentage: 30%
  tasks: [{debug: {}}]
- |-
  any_errors_fatal: maybe
  tasks: [{debug: {}}]
- |-
  become: maybe
  tasks: [{debug: {}}]
- |-
  no_log: maybe
  tasks: [{debug: {}}]
- |-
  handlers: [{name: h, include_role: {name: r}}]
  tasks: [{debug: {}}]
- |-
  handlers: [{name: h, import_role: {name: r}}]
  tasks: [{debug: {}}]
- |-
  handlers: [{name: h, include_tasks: u.yml, listen: a}]
  tasks: [{debug: {}, changed_when: true, notify: a}]
- |-
  handlers: [{name: h, debug: {}, shell: a}]
  tasks: [{debug: {}}]
- |-
  handlers: [{block: [{name: h, debug: {}, listen: a}]}]
  tasks: [{debug: {}}]
- |-
  serial: "{{ '1' }}"
  tasks: [{debug: {}}]
- |-
  serial: []
  tasks: [{debug: {}}]
- |-
  serial: '{{ omit }}'
  tasks: [{debug: {}}]
- |-
  serial: '{{ none }}'
  tasks: [{debug: {}}]
- |-
  serial: ''
  tasks: [{debug: {}}]
- |-
  become: maybe
  tasks: [{debug: {}, become: false}]
- |-
  handlers: [{name: h, include_tasks: role.yml}]
  tasks: [{debug: {}, changed_when: true, notify: h}]
- |-
  handlers: [{name: h, include_tasks: roles/r/tasks/main.yml}]
  tasks: [{debug: {}, changed_when: true, notify: h}]

# Each is a whole playbook.
playbooks:
- |-
  - hosts: localhost
    gather_facts: flase
    tasks: [{debug: {}}]
- |-
  - hosts: localhost
    gather_facts: 'no'
    tasks: [{debug: {}}]
- |-
  - hosts: localhost
    gather_facts: none
    tasks: [{debug: {}}]
- |-
  - hosts: localhost
    gather_facts: false
    tasks: [{block: [{debug: {}}], become: flase}]
- |-
  - import_playbook: p.yml
    hosts: localhost
- |-
  - hosts:
    tasks: []
- |-
  - name: P
    tasks: []
- '- hosts: {a: 1}'
- |-
  - import_playbook: p.yml
    tags: a
    when: true
    name: a
    vars: {a: 1}

# Each replaces a file of a play that has the role `r`, and `w.yml` in `vars_files`.
files:
- roles/r/meta/main.yml: |
    dependencies: q
- roles/r/meta/main.yml: |
    dependencies:
    galaxy_info: {}
- roles/r/meta/main.yml: |
    dependancies: []
- roles/r/meta/main.yml: |
    - a
- roles/r/defaults/main.yml: |
    - a
- roles/r/vars/main.yml: |
    a: 1
    ---
    b: 2
- roles/r/handlers/main.yml: |
    a: 1
- roles/r/defaults/main.yml: |
    a-b: 1
- roles/r/tasks/main.yml: |
    - hosts: localhost
      gather_facts: false
      tasks: []
- w.yml: 'a: ['
- w.yml: '- a'
- roles/r/meta/main.yml: |
    dependencies: {}
- roles/r/meta/main.yml: |
    galaxy_info: {}
    version: 1
- roles/r/meta/main.yml: |
    galaxy_info: {}
    collections: [a.b]
- roles/r/handlers/main.yml: |
    - {name: h, include_role: {name: r, tasks_from: other}}
