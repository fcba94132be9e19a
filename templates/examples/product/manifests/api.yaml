apiVersion: v1
kind: ConfigMap
metadata: { name: api }
data:
  PGRST_DB_ANON_ROLE: visitor
  # This stays text, and replicas below becomes a number: the schema of each kind decides.
  PGRST_DB_MAX_ROWS: '{{parameter:MaxRows}}'
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: api }
spec:
  replicas: '{{parameter:Replicas}}'
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
    spec:
      containers:
        - name: api
          image: postgrest/postgrest:v12.2.3
          envFrom: [{ configMapRef: { name: api } }]
          env:
            - name: PGRST_DB_URI
              valueFrom: { secretKeyRef: { name: database, key: url } }
          readinessProbe:
            httpGet: { path: /, port: 3000 }
---
apiVersion: v1
kind: Service
metadata: { name: api }
spec:
  selector: { app: api }
  ports: [{ port: 80, targetPort: 3000 }]
