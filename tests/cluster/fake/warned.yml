# Objects that the server accepts with warnings. Those named `quiet` come close, and draw none.
# A server cuts its warnings short past 4,096 characters, so one object cannot have them all.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: a.b}
  spec:
    selector: &selector {matchLabels: {app: a}}
    template:
      metadata:
        labels: {app: a}
        annotations:
          scheduler.alpha.kubernetes.io/critical-pod: ""
          security.alpha.kubernetes.io/sysctls: a=1
          security.alpha.kubernetes.io/unsafe-sysctls: a=1
          seccomp.security.alpha.kubernetes.io/pod: runtime/default
          container.seccomp.security.alpha.kubernetes.io/a: runtime/default
          container.apparmor.security.beta.kubernetes.io/a: runtime/default
      spec:
        terminationGracePeriodSeconds: -1
        nodeSelector:
          beta.kubernetes.io/arch: a
          beta.kubernetes.io/os: a
          beta.kubernetes.io/instance-type: a
          failure-domain.beta.kubernetes.io/region: a
          failure-domain.beta.kubernetes.io/zone: a
          node-role.kubernetes.io/master: ""
        containers: [{name: a, image: a}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: placement}
  spec:
    selector: *selector
    template:
      metadata: {labels: {app: a}}
      spec:
        containers: [{name: a, image: a}]
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [&term {matchExpressions: [{key: beta.kubernetes.io/os, operator: Exists}]}]
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: *term}
            - {weight: 1, preference: {matchExpressions: [{key: a, operator: In, values: ["a b"]}]}}
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: beta.kubernetes.io/os}]
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: a}}]
        topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: failure-domain.beta.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: volumes}
  spec:
    selector: *selector
    template:
      metadata: {labels: {app: a}}
      spec:
        containers: [{name: a, image: a}]
        hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}, {ip: 010.0.0.2, hostnames: [c]}]
        dnsConfig: {nameservers: [010.0.0.1, "2001:DB8::1"]}
        imagePullSecrets: [{name: a}, {name: a}, {name: ""}]
        volumes:
        - {name: a, gitRepo: {repository: a}}
        - {name: b, glusterfs: {endpoints: a, path: a}}
        - {name: c, cephfs: {monitors: [a]}}
        - {name: d, rbd: {monitors: [a], image: a}}
        - {name: e, flocker: {datasetName: a}}
        - {name: f, photonPersistentDisk: {pdID: a}}
        - {name: g, quobyte: {registry: "a:1", volume: a}}
        - {name: h, storageos: {volumeName: a}}
        - {name: i, scaleIO: {gateway: a, system: a, volumeName: a, secretRef: {name: a}}}
        - name: j
          ephemeral:
            volumeClaimTemplate:
              spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100m}, limits: {storage: 200m}}}
        - {name: k, configMap: {name: a, items: [{key: a, path: x}, {key: b, path: x}, {key: c, path: x/y}]}}
        - {name: l, secret: {secretName: a, items: [{key: a, path: x}, {key: b, path: x}]}}
        - {name: m, projected: {sources: [{}]}}
        - {name: o, downwardAPI: {items: [&field {path: x, fieldRef: {fieldPath: metadata.name}}, *field]}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: containers}
  spec:
    selector: *selector
    template:
      metadata: {labels: {app: a}}
      spec:
        initContainers:
        - {name: first, image: a, resources: {requests: {ephemeral-storage: 1500m}}, ports: [{containerPort: 90}]}
        containers:
        - name: a
          image: a
          resources: {limits: {memory: 512m}, requests: {memory: "0.1"}}
          env:
          - {name: A, value: a}
          - {name: A, value: b}
          - {name: A, value: $(A)}
          - {name: A, value: "$(A):c"}
          ports: [{containerPort: 80, name: web}, {containerPort: 80}, {containerPort: 80, protocol: UDP}]
        - name: b
          image: a
          ports:
          - {containerPort: 80, name: web}
          - {containerPort: 90}
          - {containerPort: 81, hostPort: 81}
          - {containerPort: 81}
          - {containerPort: 82, hostIP: 10.0.0.1}
          - {containerPort: 83, hostPort: 83}
          - {containerPort: 83, hostPort: 83, hostIP: 10.0.0.1}
- apiVersion: v1
  kind: Pod
  metadata:
    name: a.b
    annotations: {container.apparmor.security.beta.kubernetes.io/a: runtime/default}
  spec: {containers: [{name: a, image: a, resources: {limits: {memory: 512m}}}]}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: a}
  spec:
    selector: *selector
    revisionHistoryLimit: -1
    template: &template
      metadata: {labels: {app: a}}
      spec: {containers: [{name: a, image: a, resources: {limits: {memory: 512m}}}]}
    volumeClaimTemplates: [{metadata: {name: a}, spec: *claim}]
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a.b}, spec: {selector: *selector, template: *template}}
- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a.b}, spec: {selector: *selector, template: *template}}
- {apiVersion: v1, kind: ReplicationController, metadata: {name: a.b}, spec: {template: *template}}
- {apiVersion: v1, kind: PodTemplate, metadata: {name: a.b}, template: *template}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: a.b}
  spec: &job
    template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, resources: {limits: {memory: 512m}}}]}}
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: a.b}, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: a, annotations: {volume.beta.kubernetes.io/storage-class: a}}
  spec: *claim
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: a, annotations: {volume.beta.kubernetes.io/storage-class: a, volume.beta.kubernetes.io/mount-options: a}}
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: 100m}
    persistentVolumeReclaimPolicy: Recycle
    glusterfs: {endpoints: a, path: a}
    nodeAffinity: {required: {nodeSelectorTerms: [*term]}}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: a}
  provisioner: a
  allowedTopologies: [{matchLabelExpressions: [{key: failure-domain.beta.kubernetes.io/zone, values: [a]}]}]
- apiVersion: v1
  kind: Service
  metadata: {name: a, annotations: {service.kubernetes.io/topology-aware-hints: auto}}
  spec:
    ports: [{port: 80}]
    externalName: a
    externalIPs: [010.0.0.1, "::ffff:10.0.0.1"]
- apiVersion: v1
  kind: Service
  metadata: {name: b}
  spec: {clusterIP: None, externalIPs: [10.0.0.1], loadBalancerIP: 10.0.0.1, sessionAffinity: ClientIP}
- {apiVersion: v1, kind: Service, metadata: {name: c}, spec: {type: ExternalName, externalName: a, externalIPs: [10.0.0.1]}}
- apiVersion: v1
  kind: Service
  metadata: {name: d}
  spec: {type: LoadBalancer, ports: [{port: 80}], loadBalancerSourceRanges: [10.0.0.1/8, 10.0.0.0/8, 010.0.0.0/8]}
- {apiVersion: v1, kind: Service, metadata: {name: quiet}, spec: {clusterIP: None}}
- {apiVersion: v1, kind: Endpoints, metadata: {name: a}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: a}
  spec:
    podSelector: {}
    ingress: [{from: [{ipBlock: {cidr: 10.0.0.1/8, except: [10.1.0.1/16]}}]}]
    egress: [{to: [{ipBlock: {cidr: 10.0.0.1/8}}]}]
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: a, annotations: {kubernetes.io/ingress.class: a}}
  spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: quiet, annotations: {kubernetes.io/ingress.class: a}}
  spec: {ingressClassName: a, defaultBackend: {service: {name: a, port: {number: 80}}}}
- {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: a}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: a, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: olds.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Old, plural: olds}
    versions:
    - {name: v1, served: true, storage: true, schema: &schema {openAPIV3Schema: {type: object}}}
    - {name: v1beta1, served: true, storage: false, deprecated: true, schema: *schema}
    - {name: v1alpha1, served: true, storage: false, deprecated: true, deprecationWarning: stop it, schema: *schema}
- {apiVersion: example.com/v1beta1, kind: Old, metadata: {name: a}}
- {apiVersion: example.com/v1alpha1, kind: Old, metadata: {name: b}}
- {apiVersion: example.com/v1, kind: Old, metadata: {name: c, finalizers: [mine, example.com, example.com/mine]}}
- {apiVersion: v1, kind: Secret, metadata: {name: b}, type: kubernetes.io/tls, stringData: {tls.crt: "", tls.key: ""}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: a123456789a123456789a123456789a123456789a123456789a123456789abcd}
  spec: {selector: *selector, template: *template}
- apiVersion: v1
  kind: Secret
  metadata: {name: switched}
  type: kubernetes.io/tls
  stringData:
    tls.crt: "-----BEGIN EC PRIVATE KEY-----\nYQ==\n-----END EC PRIVATE KEY-----\n"
    tls.key: &certificate "-----BEGIN CERTIFICATE-----\nYQ==\n-----END CERTIFICATE-----\n"
- {apiVersion: v1, kind: Secret, metadata: {name: c}, type: kubernetes.io/tls, stringData: {tls.crt: *certificate, tls.key: a}}
- apiVersion: v1
  kind: Secret
  metadata: {name: d}
  type: kubernetes.io/tls
  stringData: {tls.crt: *certificate, tls.key: *certificate}
- apiVersion: v1
  kind: Secret
  metadata: {name: folded}
  type: kubernetes.io/tls
  stringData: {tls.crt: "-----BEGIN CERTIFICATE----- YQ== -----END CERTIFICATE-----", tls.key: a}
