# Roles that run in this order on one cluster, which has the namespace `demo`, the Deployment `web` and the kind Widget.
# answers.json holds whether the real collection failed in each, and what it left in `out`.
names_of_kinds: |
  - {k8s_info: {kind: "{{ item[0] }}", api_version: "{{ item[1] }}", namespace: demo}, register: r,
     loop: [[deployment, v1], [deployment, apps/v1], [Deployment, v1], [deploy, apps/v1], [deployments, v1], [DEPLOYMENT, apps/v1]]}
  - set_fact: {out: "{{ r.results | map(attribute='api_found') | list }}"}
unserved_kind: |
  - {k8s_info: {kind: Gadget, api_version: other.example.com/v1}, register: r}
  - set_fact: {out: "{{ [r.api_found, r.resources, r.msg] }}"}
absent_unserved_kind: "- k8s: {state: absent, kind: Gadget, api_version: other.example.com/v1, name: a, namespace: demo}"
absent_without_namespace: |
  - {k8s: {state: absent, kind: ConfigMap, name: a}, register: r}
  - set_fact: {out: "{{ [r.changed, r.method, r.result] }}"}
create_with_version: "- k8s: {definition: {kind: ConfigMap, metadata: {name: versioned, namespace: demo, resourceVersion: '5'}}}"
merge_type_json: "- k8s: {kind: ConfigMap, name: a, namespace: demo, merge_type: json}"
merge_type_with_apply: "- k8s: {kind: ConfigMap, name: a, namespace: demo, merge_type: merge, apply: false}"
wait_status_in_lower_case: "- k8s_info: {kind: ConfigMap, namespace: demo, wait_condition: {type: Ready, status: 'true'}}"
wait_gives_duration: |
  - {k8s: {kind: ConfigMap, name: waited, namespace: demo, wait: true}, register: r}
  - set_fact: {out: "{{ ['duration' in r, r.method, r.changed] }}"}
continue_on_error: |
  - k8s:
      continue_on_error: true
      definition: [{kind: ConfigMap, metadata: {name: a, namespace: nowhere}}, {kind: ConfigMap, metadata: {name: went-on, namespace: demo}}]
    register: r
  - set_fact: {out: "{{ [r.changed, r.result.results[0].result, r.result.results[0].error | list | sort, r.result.results[1].method] }}"}
apply_removes_keys: |
  - {k8s: {kind: ConfigMap, name: applied, namespace: demo, apply: true, definition: {data: "{{ item }}"}}, register: r,
     loop: [{a: x, b: y}, {a: z}, {a: z}]}
  - set_fact: {out: "{{ [r.results | map(attribute='changed') | list, r.results[2].result.data, r.results[2].result.metadata.annotations] }}"}
apply_merges_ports: |
  - {k8s: {kind: Service, name: ports, namespace: demo, apply: true, definition: {spec: {ports: "{{ item }}"}}}, register: r,
     loop: [[{port: 80, name: a, targetPort: 81}, {port: 90, name: b}], [{port: 80, name: c}]]}
  - set_fact: {out: "{{ r.results[1].result.spec.ports }}"}
server_side: |
  - k8s: {kind: ConfigMap, name: shared, namespace: demo, apply: true, server_side_apply: {field_manager: a}, definition: {data: {k: a}}}
  - k8s: {kind: ConfigMap, name: shared, namespace: demo, apply: true, server_side_apply: {field_manager: b}, definition: {data: {k: b}}}
    register: r
    failed_when: false
  - set_fact: {out: "{{ r.reason }}"}
merge_replaces_lists: |
  - k8s: {kind: Deployment, name: web, namespace: demo, merge_type: "{{ item }}", definition: {spec: {template: {spec: {containers: [{name: b, image: b}]}}}}}
    loop: [strategic-merge, merge]
    register: r
  - set_fact: {out: "{{ r.results | map(attribute='result.spec.template.spec.containers') | map('length') | list }}"}
custom_kind: |
  - {k8s: {api_version: example.com/v1, kind: Widget, name: w, namespace: demo, definition: {spec: "{{ item }}"}}, register: r, loop: [{a: 1}, {b: 2}]}
  - set_fact: {out: "{{ r.results[1].result.spec }}"}
custom_kind_strategic: "- k8s: {api_version: example.com/v1, kind: Widget, name: w, namespace: demo, merge_type: strategic-merge}"
custom_kind_forced: "- k8s: {api_version: example.com/v1, kind: Widget, name: w, namespace: demo, force: true}"
append_hash: |
  - {k8s: {kind: Secret, name: hashed, namespace: demo, append_hash: true, definition: {data: {a: Yg==}}}, register: r}
  - set_fact: {out: "{{ r.result.metadata.name }}"}
generate_name: |
  - {k8s: {kind: ConfigMap, generate_name: made-, namespace: demo}, register: r}
  - set_fact: {out: "{{ [r.method, r.result.metadata.name | length] }}"}
label_selectors: |
  - k8s:
      label_selectors: [tier=a]
      namespace: demo
      definition: [{kind: ConfigMap, metadata: {name: in, labels: {tier: a}}}, {kind: ConfigMap, metadata: {name: out}}]
    register: a
  - {k8s: {state: absent, kind: ConfigMap, namespace: demo, label_selectors: [tier=a]}, register: b}
  - {k8s_info: {kind: ConfigMap, namespace: demo, label_selectors: [tier]}, register: c}
  - set_fact: {out: "{{ [a.result.results[1].msg, b.changed, c.resources] }}"}
hidden_fields: |
  - {k8s_info: {kind: Deployment, name: web, namespace: demo, hidden_fields: [metadata, status, spec.selector.matchLabels.app, "spec.template.spec.containers[0]"]}, register: r}
  - set_fact: {out: "{{ [r.resources[0] | sort, 'selector' in r.resources[0].spec, 'containers' in r.resources[0].spec.template.spec] }}"}
check_mode: |
  - {k8s: {kind: ConfigMap, name: tried, namespace: demo}, check_mode: true, register: a}
  - set_fact: {out: "{{ [a.changed, query('k8s', kind='ConfigMap', namespace='demo', resource_name='tried')] }}"}
blank_definition: |
  - {k8s: {definition: "---\n"}, register: r}
  - set_fact: {out: "{{ [r.changed, r.result] }}"}
template_options:
  tasks/main.yml: |
    - {kubernetes.core.k8s: {namespace: demo, template: [{path: a.j2, variable_start_string: "[[", variable_end_string: "]]"}]}, register: r}
    - set_fact: {out: "{{ r.result.data }}"}
  templates/a.j2: "{kind: ConfigMap, metadata: {name: marks}, data: {a: '[[ 1 + 1 ]]x'}}"
template_of_nothing:
  tasks/main.yml: "- kubernetes.core.k8s: {template: a.j2}"
  templates/a.j2: "{% if false %}\nkind: ConfigMap\n{% endif %}\n"
json_patch: |
  - kubernetes.core.k8s_json_patch: {kind: Deployment, name: web, namespace: demo, patch: [{op: replace, path: /spec/replicas, value: 3}]}
    register: r
  - set_fact: {out: "{{ [r.changed, r.result.spec.replicas] }}"}
json_patch_of_nothing: "- kubernetes.core.k8s_json_patch: {kind: Deployment, name: web, namespace: demo, patch: [{op: remove, path: /spec/paused}]}"
scale: |
  - {k8s_scale: {kind: Deployment, name: web, namespace: demo, replicas: "4", wait: false, current_replicas: "{{ item }}"}, register: r, loop: [1, 3, 4]}
  - set_fact: {out: "{{ [r.results | map(attribute='changed') | list, r.results[2].result.spec.replicas] }}"}
scale_absent: "- k8s_scale: {kind: Deployment, name: absent, namespace: demo, replicas: 1}"
discovery: |
  - {kubernetes.core.k8s_cluster_info: {}, register: r}
  - set_fact:
      out:
      - "{{ r.apis['apps/v1'].Deployment }}"
      - "{{ lookup('k8s', cluster_info='api_groups') | select('in', ['', 'apps', 'example.com', 'other.io']) | sort }}"
      - "{{ lookup('k8s', cluster_info='version').kubernetes.major }}"
empty_definitions: |
  - {k8s: {kind: ConfigMap, name: bare, namespace: demo, definition: "{{ item }}"}, loop: [[], ""], register: r}
  - set_fact: {out: "{{ r.results | map(attribute='method') | list }}"}
empty_list_alone: "- k8s: {definition: []}"
list_of_mixed_kinds: |
  - {k8s: {namespace: demo, definition: {kind: List, items: [{kind: ConfigMap, metadata: {name: listed}}, {kind: Namespace, metadata: {name: listed}}]}}, register: r}
  - set_fact: {out: "{{ r.result.results | map(attribute='result.metadata') | map(attribute='namespace', default='') | list }}"}
date_in_text: |
  - {k8s: {definition: "kind: ConfigMap\nmetadata: {name: dated, namespace: demo}\ndata:\n  a: 2020-01-02\n  b: 2020-01-02T03:04:05Z\n  c:"}, register: r}
  - set_fact: {out: "{{ r.result.data }}"}
date_in_applied_text: |
  - k8s: {apply: true, definition: "kind: ConfigMap\nmetadata: {name: dated-2, namespace: demo}\ndata:\n  a: 2020-01-02"}
null_metadata: "- k8s: {kind: ConfigMap, name: a, namespace: demo, definition: {metadata: null}}"
null_namespace: "- k8s: {kind: ConfigMap, name: nulled, namespace: demo, definition: {metadata: {namespace: null}}}"
null_annotations_applied: "- k8s: {kind: ConfigMap, name: unannotated, namespace: demo, apply: true, definition: {metadata: {annotations: null}}}"
null_removes_a_key: |
  - {k8s: {kind: ConfigMap, name: nulls, namespace: demo, definition: {data: "{{ item }}"}}, loop: [{a: x, b: y}, {a: null}], register: r}
  - set_fact: {out: "{{ r.results[1].result.data }}"}
delete_all: |
  - {k8s: {kind: ServiceAccount, name: "{{ item }}", namespace: demo}, loop: [a, b]}
  - {k8s: {kind: ServiceAccount, namespace: demo, state: absent, delete_all: true}, register: r}
  - set_fact: {out: "{{ [r.changed, r.result.results | length, query('k8s', kind='ServiceAccount', namespace='demo')] }}"}
absent_without_name: |
  - {k8s: {kind: Deployment, namespace: demo, state: absent}, register: r}
  - set_fact: {out: "{{ r.changed }}"}
patched_in_no_namespace: |
  - {k8s: {kind: ConfigMap, name: a, namespace: nowhere, state: patched}, register: r}
  - set_fact: {out: "{{ [r.changed, r.result, 'method' in r] }}"}
info_with_a_bad_name: |
  - {k8s_info: {kind: ConfigMap, name: "{{ item }}", namespace: demo}, loop: [Bad_Name, a/b], register: r}
  - set_fact: {out: "{{ r.results | map(attribute='resources') | list }}"}
info_with_a_bad_field: |
  - {k8s_info: {kind: ConfigMap, namespace: demo, field_selectors: [data.a=b]}, register: r}
  - set_fact: {out: "{{ [r.resources, r.api_found] }}"}
info_with_spaced_selector: |
  - {k8s_info: {kind: Namespace, namespace: other, label_selectors: ["kubernetes.io/metadata.name = demo"]}, register: r}
  - set_fact: {out: "{{ r.resources | map(attribute='metadata.name') | list }}"}
scale_by_label: |
  - {k8s_scale: {kind: Deployment, api_version: apps/v1, namespace: demo, replicas: 0, wait: false, label_selectors: [app=none]}, register: r}
  - set_fact: {out: "{{ [r.changed, r.result, 'duration' in r] }}"}
validate_unknown_field: |
  - {k8s: {kind: ConfigMap, name: "valid-{{ n }}", namespace: demo, validate: "{{ item }}", definition: {dta: null}}, register: r, failed_when: false,
     loop: [{fail_on_error: true}, {fail_on_error: true, strict: false}, {fail_on_error: false}, {}], loop_control: {index_var: n}}
  - set_fact: {out: "{{ r.results | map('list') | map('intersect', ['result']) | list }}"}
validate_warns: |
  - {k8s: {kind: ConfigMap, name: warned, namespace: demo, validate: {fail_on_error: false}, definition: {dta: x}}, register: bad}
  - {k8s: {kind: ConfigMap, name: warned, namespace: demo, validate: {fail_on_error: false}, definition: {data: {a: x}}}, register: good}
  - set_fact: {out: "{{ [bad.warnings is defined, good.warnings is defined] }}"}
validate_custom_kind: |
  - k8s: {api_version: example.com/v1, kind: Widget, name: v, namespace: demo, validate: {fail_on_error: true}, definition: {metadata: {lables: {a: b}}}}
    register: r
  - set_fact: {out: "{{ [r.changed, r.warnings is defined] }}"}
validate_in_every_state: |
  - {k8s: {kind: ConfigMap, name: never, namespace: demo, state: "{{ item }}", validate: {fail_on_error: true}, definition: {dta: x}},
     loop: [absent, patched], register: r, failed_when: false}
  - set_fact: {out: "{{ r.results | map('list') | map('intersect', ['result']) | list }}"}
validate_part_of_an_object: |
  - {k8s: {api_version: apps/v1, kind: Deployment, name: web, namespace: demo, validate: {fail_on_error: true, strict: false}, definition: "{{ item }}"},
     loop: [{spec: {replicas: 2}}, {metadata: {labels: {a: b}}}], check_mode: true, register: r, failed_when: false}
  - set_fact: {out: "{{ r.results | map(attribute='method', default='none') | list }}"}
validate_a_deletion_by_name: |
  - k8s: {api_version: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: a, namespace: demo, state: absent, validate: {fail_on_error: true}}
validate_deleting_all: |
  - k8s: {api_version: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: a, namespace: demo, definition: {roleRef: {kind: Role, name: a}}}
  - k8s: {api_version: rbac.authorization.k8s.io/v1, kind: RoleBinding, namespace: demo, state: absent, delete_all: true, validate: {fail_on_error: true}}
    register: r
  - set_fact: {out: "{{ r.changed }}"}
validate_types: |
  - k8s: {kind: Pod, name: never, namespace: demo, state: absent, validate: {fail_on_error: true}, definition: {spec: {containers: ["{{ item }}"]}}}
    loop:
      - {name: a, image: null, resources: {limits: {cpu: 1, memory: lots}}}
      - {name: a, ports: [{containerPort: 99999999999}]}
      - {name: a, livenessProbe: {httpGet: {port: null}}}
      - {name: a, resources: {limits: {cpu: null}}}
      - {name: a, ports: [{containerPort: "80"}]}
      - {name: a, env: [{name: a, value: 1}]}
      - {name: null}
      - {image: a}
    register: r
    failed_when: false
  - set_fact: {out: "{{ r.results | map('list') | map('intersect', ['result']) | list }}"}
validate_names_of_kinds: |
  - {k8s: {kind: "{{ item }}", name: never, namespace: demo, state: absent, validate: {fail_on_error: true}},
     loop: [ConfigMap, configmap, configmaps, cm], register: r, failed_when: false}
  - set_fact: {out: "{{ r.results | map('list') | map('intersect', ['result']) | list }}"}
validate_stops_despite_continue_on_error: |
  - k8s:
      continue_on_error: true
      validate: {fail_on_error: true}
      namespace: demo
      definition:
        - {kind: ConfigMap, metadata: {name: before, labels: {order: kept}}}
        - {kind: ConfigMap, metadata: {name: invalid, labels: {order: kept}}, dta: x}
        - {kind: ConfigMap, metadata: {name: after, labels: {order: kept}}}
    register: r
    failed_when: false
  - set_fact: {out: "{{ ['result' in r, query('k8s', kind='ConfigMap', namespace='demo', label_selector='order=kept') | map(attribute='metadata.name') | list] }}"}
validate_warns_of_an_object_without_name: |
  - k8s: {api_version: example.com/v1, kind: Widget, generate_name: made-, namespace: demo, validate: {fail_on_error: false}}
