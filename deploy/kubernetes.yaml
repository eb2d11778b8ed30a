# Three workers that drain a bucket into PostgreSQL.
#
# Build the image from the Containerfile, push it, and put its name below. Create the Secret
# `millrace` with PGPASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: v1
kind: ConfigMap
metadata:
  name: millrace
data:
  feed.yaml: |
    staging:
      path: s3://statements/incoming
      archive: s3://statements/archive
      quarantine: s3://statements/quarantine
      s3: {region: eu-central-1}
    tasks:
      - name: load
        type: session
        into: postgresql://etl@postgres/warehouse?schema=statements
        steps: [{name: feed, type: read_xml}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace
spec:
  replicas: 3
  selector:
    matchLabels: {app: millrace}
  template:
    metadata:
      labels: {app: millrace}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: millrace:0.2.0
          # A `command` here would replace the image's init process.
          args: [daemon, /etc/millrace]
          env:
            - {name: MILLRACE_HOME, value: /scratch/home}
            - {name: TMPDIR, value: /scratch}
          envFrom:
            - secretRef: {name: millrace}
          livenessProbe:
            exec:
              command: [/usr/bin/millrace, pmcmd, pingservice]
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 128Mi, ephemeral-storage: 2Gi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: workflows, mountPath: /etc/millrace, readOnly: true}
            - {name: scratch, mountPath: /scratch}
      volumes:
        - name: workflows
          configMap: {name: millrace}
        - name: scratch
          emptyDir: {}
