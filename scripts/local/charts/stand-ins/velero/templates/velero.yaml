apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.server.name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: velero
spec:
  selector:
    matchLabels: { app: velero }
  template:
    metadata:
      labels: { app: velero }
    spec:
      serviceAccountName: {{ .Values.serviceAccount.server.name }}
      initContainers: {{ toJson .Values.initContainers }}
      containers:
        - { name: velero, image: velero, resources: {{ toJson .Values.resources }} }
      volumes:
        - { name: plugins, emptyDir: {} }
{{- if .Values.deployNodeAgent }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-agent
spec:
  selector:
    matchLabels: { app: node-agent }
  template:
    metadata:
      labels: { app: node-agent }
    spec:
      containers:
        - { name: node-agent, image: velero }
{{- end }}
{{- range .Values.configuration.backupStorageLocation }}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata:
  name: {{ .name }}
spec:
  provider: {{ .provider }}
  default: {{ toJson .default }}
  objectStorage: { bucket: {{ quote .bucket }} }
  config: {{ toJson .config }}
{{- end }}
