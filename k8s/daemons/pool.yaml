# A StatefulSet, so that a pod comes back as the machine that it was, with its agents' directories.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pool
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: runtime-daemon }
  template:
    metadata:
      labels: { app.kubernetes.io/name: runtime-daemon }
      annotations:
        prometheus.io/scrape: 'true'
        prometheus.io/port: '9464'
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pod's users are nobody on the node. Kubernetes asks this of a pod with an unmasked /proc.
      hostUsers: false
      # The pod's first process then reaps what a killed run leaves.
      shareProcessNamespace: true
      # The drain, and 30 s to report.
      terminationGracePeriodSeconds: 630
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each start would open the machine's credential and SSH keys to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # The only container with the join token. It has ended before any tool starts.
        - name: enrol
          image: retinue-daemon
          imagePullPolicy: IfNotPresent
          command: [retinue, daemon, enrol]
          env:
            # With the same id, even a pod that lost its volume enrols as the same machine.
            - name: RETINUE_DAEMON_ID
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: RETINUE_JOIN_TOKEN
              valueFrom:
                secretKeyRef: { name: retinue-join, key: token }
          envFrom:
            - configMapRef: { name: daemon-settings }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
      containers:
        - name: daemon
          image: retinue-daemon
          imagePullPolicy: IfNotPresent
          envFrom:
            - configMapRef: { name: daemon-settings }
            # The coding tools' own keys, such as ANTHROPIC_API_KEY.
            - secretRef: { name: retinue-tools, optional: true }
          ports:
            - { name: metrics, containerPort: 9464 }
          # Patient, since a restart ends its runs and their builds may starve it.
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources:
            requests: { cpu: '1', memory: 4Gi }
            # One run may hold half of this. For a tun device, add a device plugin's resource; see docs/deploying.md.
            limits: { memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            # bubblewrap makes namespaces, mounts, and a /proc of its own for each run. The defaults forbid one each.
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
            procMount: Unmasked
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 10Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pool
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: runtime-daemon }
