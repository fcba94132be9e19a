apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: nginx
          image: {{ .Values.image | quote }}
          resources: {{ toJson .Values.resources }}
          {{- if .Values.banner }}
          volumeMounts: [{ name: banner, mountPath: /usr/share/nginx/html }]
      volumes:
        - name: banner
          configMap:
            name: {{ .Release.Name }}-banner
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-banner
data:
  index.html: {{ .Values.banner | quote }}
{{- end }}
