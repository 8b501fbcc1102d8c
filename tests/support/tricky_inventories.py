"""Inventories and a playbook that lean on Ansible's less obvious rules. Real Ansible supplies the answers."""

import json

_LEVELS = [
    "inventory/group_vars/all.yml",
    "group_vars/all.yml",
    "inventory/group_vars/parent.yml",
    "inventory/group_vars/child.yml",
    "group_vars/parent.yml",
    "group_vars/child.yml",
    "inventory/host_vars/one.yml",
    "host_vars/one.yml",
]


def _every_pair():
    """Each two places both set a name of their own, so the winner of every pair shows."""
    places = [*_LEVELS, "all:vars", "parent:vars", "child:vars", "line"]
    names = {place: [f"v{min(a, b)}_{max(a, b)}" for b in range(len(places))] for a, place in enumerate(places)}
    files = {place: json.dumps(dict.fromkeys(names[place], place)) for place in _LEVELS}
    hosts = ["[child]", "one " + " ".join(f"{name}=line" for name in names["line"]), "[parent:children]", "child"]
    for section in places[len(_LEVELS) : -1]:
        hosts += [f"[{section}]", *(f"{name}={section}" for name in names[section])]
    return {**files, "inventory/hosts": "\n".join(hosts)}


INVENTORIES = {
    "precedence": _every_pair(),
    "ini-typing": {
        "inventory/hosts": r"""
            top a=1.10 b=true c=True d="1" e="'1'" f=[1,2] g="{'a': 1}" h=010 i=None j=a#b k=0x10
            ; comment
            [g]  # comment
            z:2222 l=80,443 m= n=1_000 o="a b" p='say "x"' q="\"x\" \n" r=a\ b s=-1 t=1e3 u="{{ a }}" v=a=b w="#" # c
            web[08:12:2].example.com x=é
            db-[a:c][:1]:22
            10.0.0.1
            [2001:db8::1]:2200
            2001:db8::2
            [g:vars]
            va=1.10
            vb = true
            vc="1"
            vd=a #b
            ve=1 #b
            vf=
            vg='a' 'b'
            vh={"k": [1, None, (2, 3)]}
            vi={{ a }}
            vj=2020-01-01
            vk=0x10
            vl=False
            vm=b'x'
            """
    },
    "groups": {
        "inventory/hosts": """
            loose
            grouped
            [late:vars]
            who=late
            [deep]
            grouped
            [a]
            tie
            ranked
            [b]
            tie
            [z]
            ranked
            grouped
            [first]
            ranked
            [first:vars]
            ansible_group_priority=5
            [late:children]
            deep
            [top:children]
            late
            deep
            [all]
            direct
            """,
        **{f"inventory/group_vars/{name}": f"who: {name}" for name in ("a", "b", "z", "first", "deep", "ungrouped")},
        "inventory/group_vars/top": "{who: top, ansible_group_priority: 99}",
    },
    "yaml-hosts": {
        "inventory/hosts.yml": """
            all:
              hosts:
                solo: {n: 1:30, inventory_dir: mine}
              vars: &shared {level: all, o: 0755, flag: yes}
              children:
                web:
                  hosts:
                    w[1:2]:2222:
                    solo: {again: 1}
                  vars: {<<: *shared, level: web, level: twice}
                  children: {inner: {hosts: only}}
                  stray: 1
                empty:
            not_a_group: 3
            """,
        "inventory/more.json": '{"json": {"hosts": {"j": {"e": 1e3, "s": "\\ud83d\\ude00"}}}}',
        "inventory/plain": "other:\n  hosts:\n    localhost: {ansible_connection: local}\n",
    },
    "which-files": {
        "inventory/10-hosts": "[g]\nfirst v=10\n",
        "inventory/20-hosts": "[g]\nfirst v=20\n[g:vars]\nw=20\n",
        "inventory/30-broken": "[g]\npartial\nbad line\nafter\n",
        "inventory/sub/hosts": "[g]\nbelow\n",
        "inventory/sub/group_vars/all.yml": "below: 1",
        "inventory/requirements.yml": "- src: x\n",
        "inventory/empty": "",
        **{f"inventory/{name}": "[g]\nignored\n" for name in ("h~", "h.bak", ".h", "h.ini", "h.md", "h.orig", "h.cfg")},
        "inventory/group_vars/all.yml": "x: yml",
        "inventory/group_vars/all.yaml": "y: yaml",
        "inventory/group_vars/g.yml": "shadowed: 1",
        **{
            f"inventory/group_vars/g/{name}": f"{{last: '{name}', f{index}: 1}}"
            for index, name in enumerate(["a", "B.yml", "c.json", "d/e.yaml", "f.d/g.yml", "h~", ".i.yml", "j.bak"])
        },
        "inventory/group_vars/g/#k.yml#": "autosave: 1",
        "inventory/group_vars/g/empty.yml": "---\n# nothing\n",
        "inventory/host_vars/localhost.yml": "implicit: 1",
    },
    "as-saved": {
        "inventory/hosts": b"# caf\xe9\r\n[g]\r\none v=1\r\n[g:vars]\r\nw=text",
        "inventory/group_vars/all.yml": "\ufeffname: Zoë\r\ntext: |\r\n  a\r\n  b\r\nday: 2020-01-02".encode(),
        "inventory/group_vars/g.json": b'{\n\t"tabbed": [1.0, true, null]\n}',
        "inventory/host_vars/one": "a: !unsafe '{{ x }}'\nb: !unsafe 5\nc: !!str 1\nd: !!float 1\ne: 1e3\nf: ~\ng: 0o7",
    },
}

EXTRA_VARIABLES = [
    r"""e1=1 e2='a b' e3="c 'd'" e4={{ a | default('x y') }} e5=a\nb e6= e7=a=b e8=x stray e9=\u00e9""",
    '{"e1": [1, 1.10], "j": 1e3}',
    "{y: yes}",
]

PATTERN_HOSTS = """
    loose
    [web]
    web[1:3]
    [db]
    db-[a:b].example.com
    both
    [both]
    web2
    [eu]
    web3
    db-a.example.com
    [prod]
    edge
    [prod:children]
    db
    web
    """

_SEEN = ["inventory_hostname", "playbook_dir", "ansible_play_hosts", "ansible_connection", "group_names", "item"]
_SEEN += ["a", "b", "c", "fact", "extra", "beside", "settings", "of_role", "role_default", "asked", "peer"]
_SEEN += ["ansible_play_batch", "ansible_play_hosts_all"]

PLAYBOOK = {
    "inventory/hosts": "[one]\nh1\nh2\n[two]\nh3\n[all:vars]\nansible_connection=local\n",
    "inventory/group_vars/all.yml": json.dumps(
        {
            "seen": {name: f"{{{{ {name} | default('-') }}}}" for name in _SEEN},
            "a": "inventory",
            "settings": {"x": {"from": "all", "all": 1}},
            "peer": "{{ hostvars.h1.a }} {{ hostvars.h1.fact | default('-') }}",
        }
    ),
    "inventory/group_vars/one.yml": "settings: {x: {from: one}}\nkind: first",
    "group_vars/all.yml": "beside: top",
    "plays/group_vars/all.yml": "beside: imported",
    "vars/first.yml": "{b: vars-folder, next: second}",
    "first.yml": "b: beside-the-playbook",
    "second.yml": "{c: second, extra: file}",
    "roles/openshift-applier/tasks/main.yml": "- debug: {msg: 'SEEN {{ seen | to_json | b64encode }}'}",
    "roles/other/defaults/main.yml": "{role_default: other, a: default}",
    "roles/other/vars/main.yml": "{of_role: other, b: role-vars}",
    "roles/other/tasks/main.yml": "[]",
    "roles/wrapper/defaults/main.yml": "role_default: wrapper",
    "roles/wrapper/vars/main.yml": "of_role: wrapper",
    "roles/wrapper/tasks/main.yml": "- include_role: {name: openshift-applier}",
    "roles/dependent/meta/main.yml": "dependencies: [{role: openshift-applier, a: dependency}]",
    "tasks/apply.yml": "- include_role: name=openshift-applier\n  vars: {b: inner}",
    "plays/imported.yml": """
        - hosts: "{{ target }}"
          gather_facts: false
          vars: {a: play, b: play}
          roles: ["{{ playbook_dir }}/../roles/openshift-applier"]
        """,
    "site.yml": """
        - hosts: one
          gather_facts: false
          order: reverse_sorted
          vars: {a: play, b: play, settings: {x: {play: 1}}}
          vars_prompt: [{name: asked, default: usual}]
          vars_files: ["{{ kind }}.yml", [absent.yml, "{{ next }}.yml"]]
          roles: [openshift-applier, openshift-applier]
        - import_playbook: plays/imported.yml
          vars: {a: import}
        - hosts: h1
          gather_facts: false
          vars: {b: play}
          pre_tasks:
            - set_fact: {fact: set}
          roles:
            - {role: openshift-applier, fact: parameter, extra: parameter}
            - {role: openshift-applier, vars: {fact: role-entry, b: role-entry, c: role-entry}}
            - {role: openshift-applier, a: skipped, when: false}
            - other
          tasks:
            - include_role: {name: openshift-applier}
        - hosts: [h1, two]
          gather_facts: false
          tasks:
            - ansible.builtin.include_role: {name: openshift-applier}
              vars: {fact: include}
            - import_role: {name: openshift-applier}
              vars: {fact: import, a: import}
              when: inventory_hostname == 'h1'
        - hosts: h1
          gather_facts: false
          tasks:
            - block:
                - include_tasks: tasks/apply.yml
                  vars: {fact: include-tasks, b: outer}
                - import_tasks: tasks/apply.yml
                  vars: {fact: import-tasks}
              rescue:
                - include_role: {name: openshift-applier}
              vars: {fact: block, c: block}
            - include_role: {name: openshift-applier}
              tags: never
            - include_role: {name: openshift-applier}
              with_items: [[x, y], "{{ a }}"]
            - include_role: {name: wrapper}
            - include_role: {name: dependent}
            - include_role: {name: openshift-applier}
          post_tasks:
            - include_role: {name: other, public: true}
            - include_role: {name: openshift-applier}
        """,
}
