# Roles that the interpreter and the real ansible-playbook both run against a real API server, in this order.
# The namespace `demo` holds the ConfigMaps `one` and `two`.
info_by_name: |
  - {k8s_info: {kind: ConfigMap, name: one, namespace: demo}, register: r}
  - set_fact: {out: "{{ [r.resources[0].data, r.resources[0].kind, r.api_found, r.changed] }}"}
info_lists: |
  - kubernetes.core.k8s_info: {kind: configmaps, namespace: demo, label_selectors: "tier in (a),app"}
    register: a
  - {k8s_info: {kind: cm, field_selectors: [metadata.name=two]}, register: b}
  - set_fact: {out: "{{ (a.resources + b.resources) | map(attribute='metadata.name') | list + [b.resources[0].kind] }}"}
info_absent: |
  - {k8s_info: {kind: ConfigMap, name: absent, namespace: demo}, register: a}
  - {k8s_info: {kind: Absent, api_version: example.com/v1}, register: b}
  - set_fact: {out: "{{ [a.resources, b.resources, b.api_found] }}"}
info_without_namespace: |
  - {k8s_info: {kind: ConfigMap, name: one}, register: r}
  - set_fact: {out: "{{ r.resources | length }}"}
info_bad_selector: |
  - {k8s_info: {kind: ConfigMap, label_selectors: ["a in b"]}, register: r}
  - set_fact: {out: "{{ r.resources }}"}
lookup: |
  - set_fact:
      out:
      - "{{ lookup('k8s', kind='ConfigMap', namespace='demo', resource_name='one').data }}"
      - "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace='demo', label_selector='app') | length }}"
      - "{{ query('k8s', kind='ConfigMap', namespace='demo', resource_name='absent') }}"
write_and_update: |
  - k8s: {kind: ConfigMap, name: 123, namespace: demo, definition: {data: {a: "1", 80: x}}}
    register: a
  - k8s: {definition: "{kind: ConfigMap, metadata: {name: '123', namespace: demo}, data: {b: '2'}}"}
    register: b
  - {k8s: {kind: ConfigMap, name: "123", namespace: demo}, register: c}
  - k8s: {kind: ConfigMap, name: "123", namespace: demo, force: "yes", definition: {data: {z: z}}}
    register: d
  - set_fact: {out: "{{ [a.changed, a.method, b.changed, b.method, b.result.data, c.changed, d.method, d.result.data] }}"}
write_files:
  tasks/main.yml: |
    - {k8s: {src: both.yml, namespace: demo}, collections: [kubernetes.core], register: a}
    - {kubernetes.core.k8s: {template: made.j2, namespace: demo, apply: true}, register: b}
    - set_fact: {out: "{{ [a.result.results | map(attribute='result.metadata.name') | list, b.result.data, b.method] }}"}
  files/both.yml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: f1}}
    ---
    ---
    {apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: f2}}]}
  templates/made.j2: |
    kind: ConfigMap
    metadata: {name: made}
    data: {word: {{ word }}}
write_template_by_short_name:
  tasks/main.yml: "- k8s: {template: made.j2}"
  templates/made.j2: "{apiVersion: v1, kind: Namespace, metadata: {name: made}}"
write_without_group: |
  - k8s: {kind: Lease, name: held, namespace: demo}
    register: r
  - set_fact: {out: "{{ r.result.apiVersion }}"}
write_without_namespace: |
  - k8s: {kind: ConfigMap, name: nowhere}
write_wrong_type: |
  - k8s: {kind: ConfigMap, name: typed, namespace: demo, definition: {data: {a: 1}}}
delete: |
  - k8s: {kind: ConfigMap, name: brief, namespace: demo}
  - {k8s: {kind: ConfigMap, name: brief, namespace: demo, state: absent}, register: a}
  - {k8s: {kind: ConfigMap, name: brief, namespace: demo, state: absent}, register: b}
  - {k8s: {kind: ConfigMap, name: brief, namespace: demo, state: patched}, register: c}
  - set_fact: {out: "{{ [a.changed, b.changed, c.changed] }}"}
get_quoting: |
  - command: kubectl get cm one -n demo -o jsonpath='{.data.id}{"\n"}{.data.a\.b}'
    register: a
  - shell: oc -n demo get cm/one -o "jsonpath={.data.id}"
    register: b
  - command: {argv: [oc, get, cm, -n, demo, -l, app, -o, name]}
    register: c
  - command: >
      {{ client }} get cm one --namespace=demo
      -ojsonpath={.data.a\.b} chdir=/
    register: d
  - shell: |
      oc get cm one -n demo \
        -o json
    register: e
  - set_fact: {out: "{{ [a.stdout_lines, a.rc, a.changed, a.cmd, b.stdout, c.stdout_lines, d.stdout, (e.stdout | from_json).data] }}"}
get_absent: |
  - {command: oc get cm absent -n demo, register: a, failed_when: a.rc > 1}
  - {command: oc get cm absent -n demo --ignore-not-found, register: b}
  - set_fact: {out: "{{ [a.rc, a.stderr, a.failed, b.rc, b.stdout] }}"}
get_absent_stops: |
  - command: oc get cm absent -n demo -o name
get_result_is_not_evaluated: |
  - {command: "oc get cm two -n demo -o jsonpath={.data.text}", register: r}
  - set_fact: {a: "{{ r.stdout }}"}
  - set_fact: {out: "x {{ a }}"}
get_with_warn: |
  - command: oc get cm one -n demo
    args: {warn: false}
