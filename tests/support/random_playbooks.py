"""Small random playbooks. Each task notes its host, its name and the variables that it sees, through a lookup."""

import random

import yaml

NOTING_LOOKUP = """
from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        with open(variables["playbook_dir"] + "/../notes", "a") as notes:
            notes.write(" ".join(map(str, terms)) + "\\n")
        return ["noted"]
"""
_SEEN = ", ".join(f"{name} | default('-')" for name in ("v", "w", "fact", "item"))
_HANDLERS = ("one", "two")


class Generator:
    """One playbook, in a folder and on two hosts of its own."""

    def __init__(self, seed):
        self.name = f"p{seed}"
        self.hosts = [f"{self.name}a", f"{self.name}b"]
        self.files = {}
        self._random = random.Random(seed)
        self._numbers = iter(range(1000))
        self._roles = []
        for _ in range(3):
            self._add_role()
        self._write("site.yml", [self._play() for _ in range(self._random.randint(1, 2))])

    def _write(self, path, content):
        self.files[f"{self.name}/{path}"] = yaml.safe_dump(content, sort_keys=False, width=1000)

    def _word(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def _sometimes(self, share, **keywords):
        return keywords if self._random.random() < share else {}

    def _variables(self, prefix):
        return {self._random.choice("vw"): self._word(prefix)}

    def _keywords(self):
        return {
            **self._sometimes(0.2, when=f"inventory_hostname == '{self._random.choice(self.hosts)}'"),
            **self._sometimes(0.3, tags=[self._random.choice(["red", "red", "blue", "always", "never"])]),
            **self._sometimes(0.3, vars=self._variables("given")),
        }

    def _add_role(self):
        role = self._word(f"{self.name}_role")
        self._write(f"roles/{role}/tasks/main.yml", self._tasks(f"roles/{role}/tasks", 1))
        self._write(f"roles/{role}/defaults/main.yml", self._variables("default"))
        if self._random.random() < 0.4:
            self._write(f"roles/{role}/vars/main.yml", self._variables("var"))
        if self._random.random() < 0.5:
            self._write(f"roles/{role}/handlers/main.yml", [self._note(name=self._word("own"), listen="one")])
        if self._roles and self._random.random() < 0.5:
            self._write(f"roles/{role}/meta/main.yml", {"dependencies": [self._entry()]})
        self._roles.append(role)

    def _entry(self):
        parameters = self._sometimes(0.3, **self._variables("parameter"))
        return {"role": self._random.choice(self._roles), **self._keywords(), **parameters}

    def _play(self):
        return {
            "hosts": ",".join(self.hosts),
            "gather_facts": False,
            **self._sometimes(0.2, serial=1),
            **self._sometimes(0.3, vars=self._variables("play")),
            **self._sometimes(0.5, pre_tasks=self._tasks(".", 1)),
            "roles": [self._entry() for _ in range(self._random.randint(0, 3))],
            "tasks": self._tasks(".", 2),
            **self._sometimes(0.3, post_tasks=self._tasks(".", 0)),
            "handlers": [self._note(name=name) for name in _HANDLERS],
        }

    def _note(self, **keywords):
        name = self._word("task")
        facts = {"noted": f"{{{{ lookup('note', inventory_hostname, '{name}', {_SEEN}) }}}}"}
        return {"set_fact": {**facts, **self._sometimes(0.3, fact=f"{name}-{{{{ inventory_hostname }}}}")}, **keywords}

    def _tasks(self, folder, depth):
        return [self._task(folder, depth) for _ in range(self._random.randint(1, 3))]

    def _task(self, folder, depth):
        kinds = ["note", "note", "notify", "once", "flush"] + ["block", "rescue", "file", "role"] * 2 * bool(depth)
        kind, keywords = self._random.choice(kinds), self._keywords()
        if kind == "notify":
            return self._note(changed_when=True, notify=self._random.choice(_HANDLERS), **keywords)
        if kind == "flush":
            return {"meta": "flush_handlers"}
        if kind == "block":
            return {"block": self._tasks(folder, depth - 1), **keywords}
        if kind == "rescue":
            failure = {"fail": {}, "when": f"inventory_hostname == '{self._random.choice(self.hosts)}'"}
            return {"block": [failure, self._note()], "rescue": [self._note()], "always": [self._note()], **keywords}
        if kind == "file":
            file = self._word("file") + ".yml"
            self._write(f"{folder}/{file}", self._tasks(folder, depth - 1))
            if self._random.random() < 0.4:
                return {"import_tasks": file, **keywords}
            items = "{{ [1, 2] if inventory_hostname.endswith('a') else [2, 1] }}"
            return {"include_tasks": file, **keywords, **self._sometimes(0.3, loop=items)}
        if kind == "role" and self._roles:
            module = self._random.choice(["include_role", "import_role"])
            return {module: {"name": self._random.choice(self._roles)}, **keywords}
        return self._note(**keywords, **({"run_once": True} if kind == "once" else {}))
