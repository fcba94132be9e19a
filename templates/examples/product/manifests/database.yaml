apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: product-example }
provisioner: ebs.csi.aws.com
parameters: { type: gp3, encrypted: 'true' }
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
apiVersion: v1
kind: Secret
metadata: { name: database }
stringData:
  password: '{{secret:Database}}'
  url: 'postgres://shop:{{secret:Database|url}}@database/shop'
---
apiVersion: v1
kind: Service
metadata: { name: database }
spec:
  clusterIP: None
  selector: { app: database }
  ports: [{ port: 5432 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: database }
spec:
  serviceName: database
  selector:
    matchLabels: { app: database }
  template:
    metadata:
      labels: { app: database }
    spec:
      containers:
        - name: postgres
          image: postgres:17.2
          env:
            - { name: POSTGRES_USER, value: shop }
            - { name: PGDATA, value: /data/postgres }
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: database, key: password } }
          # The image uses the password only for an empty volume. This sets it at every start.
          lifecycle:
            postStart:
              exec:
                command:
                  - sh
                  - -c
                  - |
                    until pg_isready --host 127.0.0.1; do sleep 1; done
                    psql --username shop <<'SQL'
                    \getenv password POSTGRES_PASSWORD
                    ALTER USER shop PASSWORD :'password';
                    SELECT 'CREATE ROLE visitor' WHERE to_regrole('visitor') IS NULL \gexec
                    SQL
          readinessProbe:
            exec: { command: [pg_isready, --host, 127.0.0.1] }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        storageClassName: product-example
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: '{{parameter:VolumeSize}}' }
