# What real `sh`, `kubectl` and `oc` give for each script in turn, on one cluster. `...` is a message that is not modelled.
files:
  a.yml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {level: one}
  set/b.yml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: b}
    data: {level: one}
  set/c.json: |
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}
  set/notes.txt: |
    not a manifest
  set/deep/d.yml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: d}
    data: {level: one}
  web.yml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, image: web}]}
  paused.yml: |
    spec: {paused: true}
  settings.env: |
    # a comment
    A=1
      B="two words"
  template.yml: |
    apiVersion: template.openshift.io/v1
    kind: Template
    metadata: {name: t}
    parameters: [{name: NAME, required: true}, {name: A, value: none}]
    objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: "${NAME}"}, data: {a: "${A}"}}
steps:
- run: kubectl create namespace shop
  stdout: namespace/shop created
- run: kubectl create ns shop
  rc: 1
  stderr: 'Error from server (AlreadyExists): namespaces "shop" already exists'
- run: kubectl config set-context --current --namespace=shop >/dev/null
- run: kubectl apply -f a.yml
  stdout: configmap/a created
- run: kubectl apply -f a.yml
  stdout: configmap/a unchanged
- run: kubectl create -f a.yml
  rc: 1
  stderr: 'Error from server (AlreadyExists): error when creating "a.yml": configmaps "a" already exists'
- run: kubectl create -f - < a.yml
  rc: 1
  stderr: 'Error from server (AlreadyExists): error when creating "STDIN": configmaps "a" already exists'
- run: kubectl create -f a.yml 2>/dev/null || kubectl replace -f a.yml
  stdout: configmap/a replaced
- run: kubectl replace --force -f a.yml
  stdout: |-
    configmap "a" deleted from shop namespace
    configmap/a replaced
- run: kubectl apply -f set
  stdout: |-
    configmap/b created
    configmap/c created
- run: kubectl apply -Rf set -o name
  stdout: |-
    configmap/b
    configmap/c
    configmap/d
- run: cd set && kubectl apply --filename=b.yml,c.json --dry-run=server
  stdout: |-
    configmap/b unchanged (server dry run)
    configmap/c unchanged (server dry run)
- run: kubectl apply -f set/*.*
  rc: 1
  stderr: '...'
- run: kubectl apply -f missing.yml
  rc: 1
  stderr: '...'
- run: |-
    kubectl apply -f 'set/*.yml'
  stdout: configmap/b unchanged
- run: kubectl apply --server-side -f web.yml
  stdout: deployment.apps/web serverside-applied
- run: kubectl apply --force-conflicts -f web.yml
  rc: 1
  stderr: '...'
- run: |-
    LEVEL=two
    cat <<EOF | kubectl apply -f -
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {level: $LEVEL}
    EOF
    kubectl get cm a -o jsonpath={.data.level}
  stdout: |-
    configmap/a configured
    two
  stderr: '...'
- run: |-
    kubectl apply -f - <<'EOF'
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {level: $LEVEL}
    EOF
    kubectl get cm a -o jsonpath={.data.level}
  stdout: |-
    configmap/a configured
    $LEVEL
- run: |-
    echo 'apiVersion: v1
    kind: ConfigMap
    metadata: {name: e}
    data: {level: one}
    ' | kubectl -n shop create -f -
  stdout: configmap/e created
- run: |-
    printf '%s\n' 'apiVersion: v1
    kind: ConfigMap
    metadata: {name: f}
    data: {level: 1}
    ' | kubectl create -f -
  rc: 1
  stderr: '...'
- run: |-
    echo 'apiVersion: v1
    kind: ConfigMap
    metadata: {name: strict}
    data: {level: one}
    date: {a: b}' | kubectl create -f -
  rc: 1
  stderr: '...'
- run: |-
    echo 'apiVersion: v1
    kind: ConfigMap
    metadata: {name: f}
    data: {level: one}
    date: {a: b}' | kubectl create --validate=false -f -
  stdout: configmap/f created
- run: |-
    echo 'apiVersion: v1
    kind: ConfigMap
    metadata: {name: g, namespace: default}
    data: {level: one}
    ' | kubectl apply -n shop -f -
  rc: 1
  stderr: '...'
- run: |-
    echo 'apiVersion: v1
    kind: ConfigMap
    metadata: {name: g, namespace: default}
    data: {level: one}
    ' | kubectl apply -f -
  stdout: configmap/g created
- run: echo | kubectl apply -f -
  rc: 1
  stderr: '...'
- run: |-
    kubectl create secret generic login --from-literal=user=shop --from-literal pass="a=b c" --from-file=a.yml --from-file=key=set/notes.txt
    kubectl get secret login -o jsonpath={.data}
  stdout: |-
    secret/login created
    {"a.yml":"YXBpVmVyc2lvbjogdjEKa2luZDogQ29uZmlnTWFwCm1ldGFkYXRhOiB7bmFtZTogYX0KZGF0YToge2xldmVsOiBvbmV9Cg==","key":"bm90IGEgbWFuaWZlc3QK","pass":"YT1iIGM=","user":"c2hvcA=="}
- run: kubectl create secret generic login
  rc: 1
  stderr: 'error: failed to create secret secrets "login" already exists'
- run: kubectl create secret generic twice --from-literal=a=1 --from-literal=a=2
  rc: 1
  stderr: '...'
- run: kubectl create secret generic split --from-literal=a=two words
  rc: 1
  stderr: '...'
- run: |-
    kubectl create secret generic login --from-literal=user=new --dry-run=client -o yaml | kubectl apply -f - 2>/dev/null
    kubectl get secret login -o jsonpath={.data.user} | base64 -d
  stdout: |-
    secret/login configured
    new
- run: |-
    kubectl create secret docker-registry pull --docker-server=registry.test --docker-username=u --docker-password=p
    kubectl get secret pull -o 'jsonpath={.type} {.data}'
  stdout: |-
    secret/pull created
    kubernetes.io/dockerconfigjson {".dockerconfigjson":"eyJhdXRocyI6eyJyZWdpc3RyeS50ZXN0Ijp7InVzZXJuYW1lIjoidSIsInBhc3N3b3JkIjoicCIsImF1dGgiOiJkVHB3In19fQ=="}
- run: kubectl create secret tls pair --cert a.yml --key a.yml
  rc: 1
  stderr: '...'
- run: kubectl create configmap env --from-env-file settings.env && kubectl get cm env -o jsonpath={.data}
  stdout: |-
    configmap/env created
    {"A":"1","B":"\"two words\""}
- run: kubectl create cm env
  rc: 1
  stderr: 'error: failed to create configmap: configmaps "env" already exists'
- run: kubectl create cm folder --from-file set -n shop --dry-run=client -o yaml
  stdout: |-
    apiVersion: v1
    data:
      b.yml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b}
        data: {level: one}
      c.json: |
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}
      notes.txt: |
        not a manifest
    kind: ConfigMap
    metadata:
      name: folder
      namespace: shop
- run: kubectl create cm dry --dry-run=client
  stdout: configmap/dry created (dry run)
- run: kubectl create cm Upper
  rc: 1
  stderr: '...'
- run: kubectl create sa robot; kubectl create sa robot
  rc: 1
  stdout: serviceaccount/robot created
  stderr: 'error: failed to create serviceaccount: serviceaccounts "robot" already exists'
- run: |-
    kubectl create rolebinding view --clusterrole=view --serviceaccount=shop:robot --user=ann
    kubectl get rolebinding view -o jsonpath={.subjects}
  stdout: |-
    rolebinding.rbac.authorization.k8s.io/view created
    [{"apiGroup":"rbac.authorization.k8s.io","kind":"User","name":"ann"},{"kind":"ServiceAccount","name":"robot","namespace":"shop"}]
- run: kubectl create rolebinding view --clusterrole=view
  rc: 1
  stderr: 'error: failed to create rolebinding: rolebindings.rbac.authorization.k8s.io "view" already exists'
- run: |-
    kubectl patch cm a -p '{"data": {"level": "three"}}'
  stdout: configmap/a patched
- run: |-
    kubectl patch cm/a --type merge -p 'data: {level: three}'
  stdout: configmap/a patched (no change)
- run: |-
    kubectl patch cm a --type=json -p '[{"op": "remove", "path": "/data/level"}]'
  stdout: configmap/a patched
- run: |-
    kubectl patch cm a -p '[{"op": "remove", "path": "/data"}]'
  rc: 1
  stderr: '...'
- run: |-
    kubectl patch cm a -p '{data: {level: four}}'
  rc: 1
  stderr: '...'
- run: |-
    kubectl patch cm a -p '{"data": {"level": 4}}'
  rc: 1
  stderr: '...'
- run: |-
    kubectl patch cm none -p '{}'
  rc: 1
  stderr: 'Error from server (NotFound): configmaps "none" not found'
- run: kubectl patch -f web.yml --patch-file paused.yml
  stdout: deployment.apps/web patched
- run: kubectl label cm a b tier=web
  stdout: |-
    configmap/a labeled
    configmap/b labeled
- run: kubectl label cm a tier=web
  stdout: configmap/a not labeled
- run: kubectl label cm a tier=db
  rc: 1
  stderr: |-
    error: 'tier' already has a value (web), and --overwrite is false
- run: kubectl label cm/a tier=db --overwrite
  stdout: configmap/a labeled
- run: kubectl label cm a tier-
  stdout: configmap/a unlabeled
- run: kubectl label cm a "tier=two words"
  rc: 1
  stderr: '...'
- run: kubectl label cm -l tier=web seen=yes
  stdout: configmap/b labeled
- run: kubectl label cm a
  rc: 1
  stderr: '...'
- run: kubectl annotate deploy web note="two words"
  stdout: deployment.apps/web annotated
- run: kubectl annotate deploy web note=other
  rc: 1
  stderr: |-
    error: --overwrite is false but found the following declared annotation(s): 'note' already has a value (two words)
- run: kubectl annotate deploy none note=other
  rc: 1
  stderr: 'Error from server (NotFound): deployments.apps "none" not found'
- run: kubectl scale deployment web --replicas 3 && kubectl get deploy web -o jsonpath={.spec.replicas}
  stdout: |-
    deployment.apps/web scaled
    3
- run: kubectl scale deployment web --replicas=-1
  rc: 1
  stderr: '...'
- run: kubectl scale deployment none --replicas=1
  rc: 1
  stderr: '...'
- run: kubectl delete cm -l tier=web
  stdout: configmap "b" deleted from shop namespace
- run: kubectl delete cm b
  rc: 1
  stderr: 'Error from server (NotFound): configmaps "b" not found'
- run: kubectl delete cm b --ignore-not-found
- run: kubectl delete -f set
  rc: 1
  stdout: configmap "c" deleted from shop namespace
  stderr: '...'
- run: kubectl delete deployment/web cm/e --wait=false
  stdout: |-
    deployment.apps "web" deleted from shop namespace
    configmap "e" deleted from shop namespace
- run: kubectl delete cm
  rc: 1
  stderr: '...'
- run: kubectl delete widgets a
  rc: 1
  stderr: '...'
- run: oc delete cm f
  stdout: configmap "f" deleted
- run: for name in x y; do kubectl create cm $name; done
  stdout: |-
    configmap/x created
    configmap/y created
- run: if kubectl get cm x >/dev/null 2>&1; then echo there; else kubectl create cm x; fi
  stdout: there
- run: if ! kubectl get cm z >/dev/null 2>&1; then kubectl create cm z; fi
  stdout: configmap/z created
- run: |-
    set -e
    kubectl create cm x
    kubectl create cm never
  rc: 1
  stderr: 'error: failed to create configmap: configmaps "x" already exists'
- run: |-
    kubectl create cm x
    kubectl create cm later
  stdout: configmap/later created
  stderr: 'error: failed to create configmap: configmaps "x" already exists'
- run: kubectl create cm x || true
  stderr: 'error: failed to create configmap: configmaps "x" already exists'
- run: NAME=$(kubectl get cm x -o name); kubectl label "$NAME" a=b; exit 3
  rc: 3
  stdout: configmap/x labeled
- run: file=$(mktemp); kubectl create cm saved --dry-run=client -o json > $file; kubectl create -f $file; rm $file
  stdout: configmap/saved created
- run: sh -c "kubectl get cm saved -o name"
  stdout: configmap/saved
- run: |-
    oc process --local -f template.yml -p NAME=processed --param-file settings.env --ignore-unknown-parameters -l app=t | oc apply -f -
    oc get cm processed -o "jsonpath={.data}{.metadata.labels}"
  stdout: |-
    configmap/processed created
    {"a":"1"}{"app":"t"}
- run: oc process --local -f template.yml NAME=n -o yaml
  stdout: |-
    apiVersion: v1
    items:
    - apiVersion: v1
      data:
        a: none
      kind: ConfigMap
      metadata:
        name: "n"
    kind: List
    metadata: {}
- run: oc process --local -f template.yml | oc apply -f -
  rc: 1
  stderr: '...'
- run: oc process --local -f template.yml NAME=n OTHER=1
  rc: 1
  stderr: '...'
- run: |-
    sed -e 's|name: a}|name: filled}|; s/o.e/a\/b/g' a.yml | kubectl create -f -
    kubectl get cm filled -o jsonpath={.data.level}
  stdout: |-
    configmap/filled created
    a/b
- run: cp a.yml copy.yml; sed -i 's/one/${LEVEL}/' copy.yml; LEVEL=set; sed "s/\${LEVEL}/$LEVEL/" < copy.yml | cat
  stdout: |-
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: a}
    data: {level: set}
- run: kubectl create ns team; kubectl config set-context --current --namespace=team >/dev/null
  stdout: namespace/team created
- run: oc adm policy add-role-to-user edit -z a
  stdout: 'clusterrole.rbac.authorization.k8s.io/edit added: "a"'
  stderr: '...'
- run: oc adm policy add-role-to-user edit -z a 2>/dev/null; kubectl get rolebindings -o name
  stdout: |-
    clusterrole.rbac.authorization.k8s.io/edit added: "a"
    rolebinding.rbac.authorization.k8s.io/edit
- run: oc adm policy add-role-to-user edit bob system:serviceaccount:x:y -z a,b; kubectl get rolebinding edit-0 -o jsonpath='{.roleRef.kind} {.roleRef.name} {.subjects[*].kind} {.subjects[*].name} {.subjects[*].namespace}'
  stdout: |-
    clusterrole.rbac.authorization.k8s.io/edit added: ["bob" "system:serviceaccount:x:y" "a" "b"]
    ClusterRole edit User ServiceAccount ServiceAccount ServiceAccount bob y a b x team team
  stderr: '...'
- run: oc policy add-role-to-group own g --role-namespace=team; kubectl get rolebinding own -o jsonpath='{.roleRef.kind} {.roleRef.name} {.subjects[*].kind} {.subjects[*].name} {.subjects[*].namespace}'
  stdout: "role.rbac.authorization.k8s.io/own added: \"g\"\nRole own Group g "
  stderr: '...'
- run: oc adm policy add-role-to-user own bob --role-namespace=other
  rc: 1
  stderr: '...'
- run: for user in al bo; do oc adm policy add-role-to-user view $user --rolebinding-name=named; done; kubectl get rolebinding named -o jsonpath='{.roleRef.kind} {.roleRef.name} {.subjects[*].kind} {.subjects[*].name}
    {.subjects[*].namespace}'
  stdout: "clusterrole.rbac.authorization.k8s.io/view added: \"al\"\nclusterrole.rbac.authorization.k8s.io/view added: \"bo\"\nClusterRole view User User al bo "
  stderr: '...'
- run: oc adm policy add-role-to-user edit al --rolebinding-name=named
  rc: 1
  stderr: '...'
- run: oc adm policy add-role-to-user edit -z system:serviceaccount:a:b
  rc: 1
  stderr: '...'
- run: oc adm policy add-role-to-user edit
  rc: 1
  stderr: '...'
- run: oc adm policy add-cluster-role-to-user reader -z a
  stdout: 'clusterrole.rbac.authorization.k8s.io/reader added: "a"'
  stderr: '...'
- run: oc adm policy add-scc-to-group nonroot g
  stdout: 'clusterrole.rbac.authorization.k8s.io/system:openshift:scc:nonroot added: "g"'
- run: oc adm policy add-scc-to-user anyuid -z a -n team; oc adm policy add-scc-to-user anyuid system:serviceaccount:x:y -n team; kubectl get rolebinding system:openshift:scc:anyuid -o jsonpath='{.roleRef.kind}
    {.roleRef.name} {.subjects[*].kind} {.subjects[*].name} {.subjects[*].namespace}'
  stdout: |-
    clusterrole.rbac.authorization.k8s.io/system:openshift:scc:anyuid added: "a"
    clusterrole.rbac.authorization.k8s.io/system:openshift:scc:anyuid added: "y"
    ClusterRole system:openshift:scc:anyuid ServiceAccount ServiceAccount a y team x
- run: kubectl create deployment one --image=localhost:5000/shop@sha256:ab --port 80 --dry-run=client -o yaml -- sleep 1
  stdout: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      labels:
        app: one
      name: one
    spec:
      replicas: 1
      selector:
        matchLabels:
          app: one
      strategy: {}
      template:
        metadata:
          labels:
            app: one
        spec:
          containers:
          - command:
            - sleep
            - "1"
            image: localhost:5000/shop@sha256:ab
            name: shop
            ports:
            - containerPort: 80
            resources: {}
    status: {}
- run: kubectl create deploy two --image=a:1,b -r 2
  stdout: deployment.apps/two created
- run: kubectl create deploy two --image=a
  rc: 1
  stderr: 'error: failed to create deployment: deployments.apps "two" already exists'
- run: kubectl create deploy three
  rc: 1
  stderr: '...'
- run: kubectl set image deploy/two a=a:2; kubectl set image deploy/two a=a:2
  stdout: deployment.apps/two image updated
- run: kubectl set image deploy/two c=c b=b:2
  rc: 1
  stdout: deployment.apps/two image updated
  stderr: 'error: unable to find container named "c"'
- run: oc set image deploy two '*=z'; kubectl get deploy two -o jsonpath='{.spec.template.spec.containers[*].image}'
  stdout: |-
    deployment.apps/two image updated
    z z
- run: kubectl set image deploy/none a=b
  rc: 1
  stderr: 'Error from server (NotFound): deployments.apps "none" not found'
- run: kubectl set env deploy/two A=1 B=2; kubectl set env deploy/two A=1
  stdout: deployment.apps/two env updated
- run: oc set env deploy/two A=1
  stdout: deployment.apps/two updated
- run: kubectl set env deploy/two -c b B- C=3 A=4 -e D=5; kubectl get deploy two -o jsonpath='{.spec.template.spec.containers[*].env}'
  stdout: |-
    deployment.apps/two env updated
    [{"name":"A","value":"1"},{"name":"B","value":"2"}] [{"name":"A","value":"4"},{"name":"D","value":"5"},{"name":"C","value":"3"}]
- run: kubectl set env deploy/two 1A=1
  rc: 1
  stderr: '...'
- run: kubectl rollout restart deploy/two
  stdout: deployment.apps/two restarted
- run: kubectl rollout restart deploy/none
  rc: 1
  stderr: 'Error from server (NotFound): deployments.apps "none" not found'
- run: kubectl patch deploy two --patch-file paused.yml; kubectl rollout restart deployment two
  rc: 1
  stdout: deployment.apps/two patched
  stderr: '...'
