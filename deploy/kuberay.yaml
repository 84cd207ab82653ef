# For KubeRay 1.6 or later. Replace YOUR_IMAGE, and create the Secret `earwitness-api` first: see README.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: earwitness-library
spec:
  # The storage class must give a local or block volume: SQLite's WAL is not safe on a network share.
  # ReadWriteOncePod keeps a new head off the library until the old one is gone.
  accessModes: [ReadWriteOncePod]
  resources:
    requests:
      storage: 200Gi
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: earwitness
  annotations:
    ray.io/overwrite-container-cmd: "true"  # the head runs the server beside `ray start`
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token  # the operator makes Ray's token, keeps it in a Secret and gives it to every node
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 300
    securityContext: &unprivileged
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]

  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams:
      num-cpus: "0"  # leaves the head to the server
      object-store-memory: "2000000000"
      dashboard-host: 127.0.0.1
      disable-usage-stats: "true"
    template:
      spec:
        restartPolicy: Never  # as the autoscaler requires; the operator replaces a pod that ends
        enableServiceLinks: false  # or the Service below would set variables with Earwitness's prefix
        terminationGracePeriodSeconds: 60
        securityContext: &user
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          fsGroup: 1000
          fsGroupChangePolicy: OnRootMismatch
          seccompProfile:
            type: RuntimeDefault
        containers:
          # The server shares Ray's container, because a driver finds its node among the processes it can see.
          - name: head
            image: YOUR_IMAGE
            command: [/bin/bash, -c]
            args:
              - |
                ulimit -n 65536
                eval "exec $KUBERAY_GEN_RAY_START_CMD" &
                ray=$!
                keep-serving --ray auto --host 0.0.0.0 --allow-host earwitness \
                  --allow-host "earwitness.$NAMESPACE" --allow-host "earwitness.$NAMESPACE.svc" \
                  --allow-host "earwitness.$NAMESPACE.svc.cluster.local" &
                server=$!
                trap 'kill $server; wait $server; kill $ray' TERM
                wait -n
            env:
              - name: EARWITNESS_TOKEN
                valueFrom:
                  secretKeyRef: {name: earwitness-api, key: token}
              - name: EARWITNESS_GPU  # with no GPU nodes, remove this and the group `gpu`
                value: "1"
              - name: NAMESPACE
                valueFrom:
                  fieldRef: {fieldPath: metadata.namespace}
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: api, containerPort: 8470}
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {memory: 8Gi}
            volumeMounts:
              - {name: library, mountPath: /data}
            securityContext: *unprivileged
            startupProbe:
              httpGet: {path: /healthz, port: api}
              periodSeconds: 10
              timeoutSeconds: 5
              failureThreshold: 60
            readinessProbe:
              httpGet: {path: /healthz, port: api}
              periodSeconds: 10
              timeoutSeconds: 5
            livenessProbe:  # patient, because a new head means a new cluster
              httpGet: {path: /healthz, port: api}
              periodSeconds: 30
              timeoutSeconds: 10
              failureThreshold: 10
        volumes:
          - name: library
            persistentVolumeClaim: {claimName: earwitness-library}

  # The operator adds the workers' probes, and a /dev/shm to every pod that counts against its memory.
  workerGroupSpecs:
    - groupName: cpu
      replicas: 1
      minReplicas: 1
      maxReplicas: 10
      rayStartParams: &worker
        object-store-memory: "3000000000"
        memory: "8000000000"  # for actors; the operator would offer them the whole limit, store included
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *user
          containers:
            - name: worker
              image: YOUR_IMAGE
              command: [/bin/bash, -c]
              args: &join ['ulimit -n 65536; eval "exec $KUBERAY_GEN_RAY_START_CMD"']
              resources:
                requests: {cpu: "4", memory: 12Gi}
                limits: {cpu: "4", memory: 12Gi}
              securityContext: *unprivileged
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: *worker
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *user
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: worker
              image: YOUR_IMAGE
              command: [/bin/bash, -c]
              args: *join
              resources:
                requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
                limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
              securityContext: *unprivileged
---
apiVersion: v1
kind: Service
metadata:
  name: earwitness
spec:
  type: ClusterIP
  selector:
    ray.io/cluster: earwitness
    ray.io/node-type: head
  ports:
    - {name: api, port: 8470, targetPort: api}
---
# Ray's pods reach one another. Other pods reach only the API, from this namespace and with the label below.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: earwitness
spec:
  podSelector:
    matchLabels: {ray.io/cluster: earwitness}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {ray.io/cluster: earwitness}
    - from:
        - podSelector:
            matchLabels: {earwitness-client: "true"}
      ports:
        - {protocol: TCP, port: 8470}
