"""Values that Kubernetes takes, by the name of the field. Lists and mappings have two members, since one hides a wrong
indent."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

_SELECTOR = {"matchLabels": {"tier": "front"}, "matchExpressions": [{"key": "zone", "operator": "Exists"}]}
_NODE_TERM = {"matchExpressions": [{"key": "zone", "operator": "Exists"}]}
_POD_TERM = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"tier": "front"}}}
_NODE_AFFINITY = {
    "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_NODE_TERM]},
    "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": _NODE_TERM}],
}
_POD_AFFINITY = {
    "requiredDuringSchedulingIgnoredDuringExecution": [_POD_TERM],
    "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": _POD_TERM}],
}
_AMOUNTS = {"cpu": "500m", "memory": "1Gi"}
_RESOURCES = {"requests": _AMOUNTS, "limits": {"cpu": "2", "memory": "8Gi"}}

# `@` stands for a word that is the input's own, so that two inputs do not name the same thing.
_EXAMPLES: dict[str, Any] = {
    "annotations labels nodeselector matchlabels": {"@-a": "one", "@-b": "two"},
    "labelselector selector": _SELECTOR,
    "tolerations": [{"key": "@-a", "operator": "Exists"}, {"key": "@-b", "operator": "Exists"}],
    "topologyspreadconstraints": [
        {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "ScheduleAnyway"} for key in ("zone", "rack")
    ],
    "affinity": {"nodeAffinity": _NODE_AFFINITY, "podAntiAffinity": _POD_AFFINITY},
    "nodeaffinity": _NODE_AFFINITY,
    "podaffinity podantiaffinity": _POD_AFFINITY,
    "resources resourcerequirements": _RESOURCES,
    "requests limits": _AMOUNTS,
    "securitycontext securitycontextsettings": {"runAsGroup": 1000, "runAsUser": 1000},
    "env envs envvars": [{"name": "FIRST", "value": "one"}, {"name": "SECOND", "value": "two"}],
    "envfrom": [{"configMapRef": {"name": "@-a"}}, {"configMapRef": {"name": "@-b"}}],
    "volumes": [{"name": "@-a", "emptyDir": {}}, {"name": "@-b", "emptyDir": {}}],
    "volumemounts": [{"name": "@-a", "mountPath": "/@-a"}, {"name": "@-b", "mountPath": "/@-b"}],
    "containers containersyaml sidecars": [{"name": f"@-{end}", "image": "example.com/app:v1"} for end in "ab"],
    "hostaliases": [{"ip": f"192.0.2.{last}", "hostnames": ["a.example.com", "b.example.com"]} for last in (1, 2)],
    "imagepullsecrets": [{"name": "@-a"}, {"name": "@-b"}],
    "dnsconfig": {"nameservers": ["192.0.2.1"], "searches": ["example.com"]},
    "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}},
    "rollingupdate": {"maxSurge": 1, "maxUnavailable": 1},
    "csi": {"driver": "csi.example.com", "readOnly": True},
    "hpaspec autoscalerspec": {"minReplicas": 1, "maxReplicas": 3},
    "pdbspec disruptionbudgetspec": {"minAvailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"},
    "probe": {"tcpSocket": {"port": 8080}, "periodSeconds": 10},
    "command args": ["run", "fast"],
    "capabilities add drop": ["CHOWN", "SETUID"],
    "accessmodes": ["ReadWriteOnce", "ReadOnlyMany"],
    "sourceranges cidrs": ["192.0.2.0/24", "198.51.100.0/24"],
    "ips": ["192.0.2.1", "192.0.2.2"],
    "hosts hostnames": ["a.example.com", "b.example.com"],
    "accessmode": "ReadWriteOnce",
    "pullpolicy": "Always",
    "dnspolicy": "ClusterFirst",
    "restartpolicy": "OnFailure",
    "trafficpolicy": "Cluster",
    "strategytype": "RollingUpdate",
    "pathtype": "Prefix",
    "servicetype": "ClusterIP",
    "protocol": "TCP",
    "termination": "edge",
    "schedule": "0 * * * *",
    "memory storage size storagerequest storagerequirements mem": "1Gi",
    "cpu": "500m",
    "image": "example.com/team/@",
    "version tag": "v1.2.3",
    "url proxy endpoint": "https://example.com/@",
    "host hostname domain": "@.example.com",
    "subpath": "@",
    "path dir": "/@",
    "ip": "192.0.2.10",
    "nodeport": 30080,
    "port": 8080,
    "replicas count seconds timeout threshold retries": 3,
}
_BY_NAME = {name: example for names, example in _EXAMPLES.items() for name in names.split()}


def examples_for(names: Iterable[str], word: str) -> list[Any]:
    """For each name that ends in the words of a field's name, the longest first."""
    found = []
    for name in names:
        words = [each.lower() for each in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)]
        tails = ("".join(words[start:]) for start in range(len(words)))
        found += [_worded(_BY_NAME[tail], word) for tail in tails if tail in _BY_NAME]
    return found


def _worded(example: Any, word: str) -> Any:
    if isinstance(example, dict):
        return {_worded(key, word): _worded(member, word) for key, member in example.items()}
    if isinstance(example, list):
        return [_worded(member, word) for member in example]
    return example.replace("@", word) if isinstance(example, str) else example
