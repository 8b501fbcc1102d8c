# Valid objects, of kinds and with fields that the corpus lacks. The differential test mutates them.
- apiVersion: v1
  kind: Pod
  metadata:
    name: everything
    labels: {app: shop, example.com/tier: web}
    annotations: {example.com/note: any text}
    finalizers: [example.com/keep]
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: shop, uid: "1234", controller: true}]
  spec:
    serviceAccountName: shop
    hostname: shop
    subdomain: web
    restartPolicy: OnFailure
    activeDeadlineSeconds: 600
    terminationGracePeriodSeconds: 10
    nodeSelector: {disk: ssd}
    imagePullSecrets: [{name: registry}]
    dnsPolicy: None
    dnsConfig: {nameservers: [192.0.2.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
    hostAliases: [{ip: 192.0.2.2, hostnames: [db.example.com]}]
    readinessGates: [{conditionType: example.com/ready}]
    os: {name: linux}
    securityContext:
      runAsUser: 1000
      runAsGroup: 1000
      fsGroup: 2000
      fsGroupChangePolicy: OnRootMismatch
      supplementalGroups: [3000]
      sysctls: [{name: net.core.somaxconn, value: "1024"}]
      seccompProfile: {type: Localhost, localhostProfile: profiles/shop.json}
    initContainers:
      - {name: migrate, image: "shop:1", command: [migrate]}
      - {name: proxy, image: "proxy:1", restartPolicy: Always, readinessProbe: {grpc: {port: 9000}}}
    containers:
      - name: shop
        image: registry.example.com:5000/shop
        args: [serve]
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
          - {name: http, containerPort: 8080, hostPort: 80, protocol: TCP}
          - {name: dns, containerPort: 53, protocol: UDP}
        env:
          - {name: MODE, value: live}
          - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
          - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
          - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
          - {name: URL, valueFrom: {configMapKeyRef: {name: shop, key: url}}}
          - {name: KEY, valueFrom: {secretKeyRef: {name: shop, key: key, optional: true}}}
        envFrom: [{prefix: SHOP_, configMapRef: {name: shop}}, {secretRef: {name: shop}}]
        resources:
          requests: {cpu: 0.25, memory: 1024Mi, example.com/gpu: 1}
          limits: {cpu: "1", memory: 1.5Gi, ephemeral-storage: 1G, example.com/gpu: 1}
        livenessProbe:
          httpGet: {path: /health, port: http, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: live}]}
          initialDelaySeconds: 5
          successThreshold: 1
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, successThreshold: 2}
        startupProbe: {exec: {command: [ready]}, failureThreshold: 30, terminationGracePeriodSeconds: 5}
        lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
        securityContext: {runAsUser: 1001, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: volumes}
  spec:
    replicas: 2
    minReadySeconds: 5
    revisionHistoryLimit: 3
    progressDeadlineSeconds: 100
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 10%}}
    selector: {matchLabels: {app: shop}, matchExpressions: [{key: tier, operator: In, values: [web]}]}
    template:
      metadata: {labels: {app: shop, tier: web}, annotations: {note: text}}
      spec:
        containers:
          - name: shop
            image: shop:latest
            volumeMounts:
              - {name: settings, mountPath: /etc/shop, subPath: shop.ini, readOnly: true}
              - {name: scratch, mountPath: /tmp, mountPropagation: HostToContainer}
            volumeDevices: [{name: data, devicePath: /dev/data}]
        volumes:
          - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
          - {name: settings, configMap: {name: shop, defaultMode: 288, items: [{key: ini, path: shop.ini, mode: 256}]}}
          - {name: keys, secret: {secretName: shop, items: [{key: key, path: tls/key}]}}
          - {name: data, persistentVolumeClaim: {claimName: data}}
          - {name: logs, hostPath: {path: /var/log, type: Directory}}
          - {name: share, nfs: {server: nfs.example.com, path: /share}}
          - {name: vault, csi: {driver: secrets.example.com, nodePublishSecretRef: {name: vault}}}
          - name: about
            downwardAPI:
              items:
                - {path: labels, fieldRef: {fieldPath: metadata.labels}}
                - {path: memory, resourceFieldRef: {containerName: shop, resource: limits.memory, divisor: 1Mi}}
          - name: all
            projected:
              sources:
                - secret: {name: shop, items: [{key: a, path: a}]}
                - configMap: {name: shop, items: [{key: b, path: b}]}
                - serviceAccountToken: {path: token, expirationSeconds: 7200}
          - name: own
            ephemeral:
              volumeClaimTemplate:
                metadata: {labels: {app: shop}}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec:
    updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}
    selector: {matchLabels: {app: agent}}
    template:
      metadata: {labels: {app: agent}}
      spec:
        hostNetwork: true
        priorityClassName: agents
        containers: [{name: agent, image: "agent:1", ports: [{containerPort: 9100, hostPort: 9100}]}]
        tolerations:
          - {key: role, operator: Equal, value: infra, effect: NoSchedule}
          - {key: example.com/gone, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        topologySpreadConstraints:
          - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, labelSelector: {}}
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{key: zone, operator: In, values: [a]}, {key: cores, operator: Gt, values: ["4"]}]
                - matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 10, preference: {matchExpressions: [{key: disk, operator: Exists}]}}
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm: {topologyKey: zone, namespaces: [shop], labelSelector: {matchLabels: {app: agent}}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db}
  spec:
    serviceName: db
    replicas: 3
    podManagementPolicy: Parallel
    ordinals: {start: 1}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec: {containers: [{name: db, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: shop}
  spec:
    selector: {matchExpressions: [{key: app, operator: Exists}]}
    template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: shop}]}}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: shop}
  spec:
    replicas: 2
    template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: shop}]}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: import}
  spec:
    completions: 4
    parallelism: 2
    completionMode: Indexed
    backoffLimit: 2
    activeDeadlineSeconds: 600
    ttlSecondsAfterFinished: 60
    podFailurePolicy:
      rules:
        - {action: FailJob, onExitCodes: {containerName: import, operator: In, values: [1, 42]}}
        - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
    template: {spec: {restartPolicy: Never, containers: [{name: import, image: import}]}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: backup}
  spec:
    schedule: "*/15 1-5 * jan,JUL mon"
    timeZone: Etc/UTC
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 60
    successfulJobsHistoryLimit: 1
    jobTemplate:
      metadata: {labels: {app: backup}}
      spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: backup, image: backup}]}}}
- apiVersion: v1
  kind: Service
  metadata: {name: balanced}
  spec:
    type: LoadBalancer
    selector: {app: shop}
    externalTrafficPolicy: Local
    externalIPs: [192.0.2.7]
    loadBalancerSourceRanges: [192.0.2.0/24]
    sessionAffinity: ClientIP
    sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
    ports:
      - {name: http, port: 80, targetPort: http, nodePort: 30080, appProtocol: http}
      - {name: dns, port: 53, targetPort: 5353, protocol: UDP}
- {apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, selector: {app: db}}}
- {apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {type: ExternalName, externalName: db.example.com}}
- apiVersion: v1
  kind: Endpoints
  metadata: {name: outside}
  subsets: [{addresses: [{ip: 192.0.2.9, hostname: db}], ports: [{name: sql, port: 5432}, {name: admin, port: 80}]}]
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: outside-1}
  addressType: IPv4
  endpoints: [{addresses: [192.0.2.9], hostname: db}]
  ports: [{name: sql, port: 5432, protocol: TCP}]
- {apiVersion: v1, kind: ConfigMap, metadata: {generateName: shop-}, data: {a.ini: text}, binaryData: {b: AAEC}}
- {apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: YQ==, tls.key: Yg==}}
- apiVersion: v1
  kind: Secret
  metadata: {name: pull}
  type: kubernetes.io/dockerconfigjson
  stringData: {.dockerconfigjson: '{"auths": {}}'}
- apiVersion: v1
  kind: Secret
  metadata: {name: token, annotations: {kubernetes.io/service-account.name: shop}}
  type: kubernetes.io/service-account-token
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: share}
  spec:
    capacity: {storage: 5Gi}
    accessModes: [ReadWriteMany]
    persistentVolumeReclaimPolicy: Recycle
    storageClassName: slow
    mountOptions: [hard]
    claimRef: {name: data, namespace: shop}
    nfs: {server: nfs.example.com, path: /share}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec:
    capacity: {storage: 5Gi}
    accessModes: [ReadWriteOnce]
    volumeMode: Block
    local: {path: /dev/sdb}
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [a]}]}]}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: copy}
  spec:
    accessModes: [ReadWriteOncePod]
    volumeMode: Filesystem
    volumeName: disk
    selector: {matchLabels: {disk: ssd}}
    dataSource: {kind: PersistentVolumeClaim, name: data}
    resources: {requests: {storage: 1Gi}}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: fast}
  provisioner: disks.example.com/ssd
  parameters: {type: ssd}
  reclaimPolicy: Retain
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
- apiVersion: v1
  kind: LimitRange
  metadata: {name: limits}
  spec:
    limits:
      - {type: Container, min: {cpu: 10m}, max: {cpu: "2"}, default: {cpu: 500m}, maxLimitRequestRatio: {cpu: "10"}}
      - {type: Pod, max: {memory: 4Gi}}
      - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: quota}
  spec:
    hard: {pods: 10, requests.cpu: "4", count/jobs.batch: "5"}
    scopes: [NotTerminating]
    scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
- {apiVersion: v1, kind: Node, metadata: {name: node-1}, spec: {taints: [{key: role, value: infra, effect: NoSchedule}]}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: shop}
  spec:
    ingressClassName: public
    defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: static}}
    tls: [{hosts: [shop.example.com], secretName: tls}]
    rules:
      - host: "*.example.com"
        http:
          paths:
            - {path: /shop, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}
            - {pathType: ImplementationSpecific, backend: {service: {name: shop, port: {name: http}}}}
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: public}
  spec: {controller: example.com/router, parameters: {kind: Settings, name: public, scope: Namespace, namespace: shop}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: shop}
  spec:
    podSelector: {matchLabels: {app: shop}}
    policyTypes: [Ingress, Egress]
    ingress: [{from: [{namespaceSelector: {matchLabels: {team: a}}}], ports: [{port: http}]}]
    egress:
      - to: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.128/25]}}]
        ports: [{protocol: UDP, port: 53, endPort: 60}]
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: {name: simple}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
    minReplicas: 2
    maxReplicas: 4
    targetCPUUtilizationPercentage: 70
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: shop}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
    maxReplicas: 4
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
      - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1k}}}
      - {type: External, external: {metric: {name: queue}, target: {type: Value, value: "30"}}}
    behavior:
      scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: shop}
  spec: {minAvailable: 50%, selector: {matchLabels: {app: shop}}, unhealthyPodEvictionPolicy: AlwaysAllow}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: "shop:reader"}
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {reads: shop}}]}
  rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: readers}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: [{kind: ServiceAccount, name: shop, namespace: shop}, {kind: Group, name: "system:authenticated"}]
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: agents}, value: 1000, preemptionPolicy: Never}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: runsc}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata: {name: leader}
  spec: {holderIdentity: a, leaseDurationSeconds: 15, renewTime: "2024-01-01T00:00:00.000000Z"}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: checks}
  webhooks:
    - name: checks.example.com
      sideEffects: None
      failurePolicy: Ignore
      timeoutSeconds: 5
      admissionReviewVersions: [v1]
      clientConfig: {service: {name: checks, namespace: shop, path: /validate, port: 8443}}
      rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [widgets], scope: Namespaced}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: inject}
  webhooks:
    - name: inject.example.com
      sideEffects: NoneOnDryRun
      failurePolicy: Ignore
      admissionReviewVersions: [v1]
      clientConfig: {url: "https://inject.example.com/mutate"}
      namespaceSelector: {matchLabels: {inject: enabled}}
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: {name: disks.example.com}
  spec: {attachRequired: false, fsGroupPolicy: File, volumeLifecycleModes: [Ephemeral]}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}, imagePullSecrets: [{name: pull}]}
- {apiVersion: v1, kind: PodTemplate, metadata: {name: shop}, template: {spec: {containers: [{name: a, image: a}]}}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: gadgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Gadget, plural: gadgets, singular: gadget, shortNames: [gd]}
    versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
        additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
        schema:
          openAPIV3Schema:
            type: object
            properties:
              status: {type: object, properties: {size: {type: integer}}}
              spec:
                type: object
                required: [size]
                properties:
                  size: {type: integer, minimum: 1, maximum: 10}
                  ratio: {type: number, maximum: 1, exclusiveMaximum: true}
                  colour: {type: string, enum: [red, green], default: red}
                  code: {type: string, pattern: "^[a-z]{2,4}(-\\d+)?$", maxLength: 8}
                  since: {type: string, format: date-time}
                  note: {type: string, nullable: true}
                  port: {x-kubernetes-int-or-string: true}
                  extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  flags: {type: object, additionalProperties: {type: boolean}}
                  parts:
                    type: array
                    minItems: 1
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      required: [name]
                      properties: {name: {type: string, minLength: 1}, count: {type: integer, default: 1}}
- apiVersion: example.com/v1
  kind: Gadget
  metadata: {name: gadget}
  spec:
    size: 2
    ratio: 0.5
    code: ab-12
    since: "2024-01-01T00:00:00Z"
    note: text
    port: http
    extra: {anything: [1]}
    flags: {fast: true}
    parts: [{name: lid}, {name: wheel, count: 4}]
