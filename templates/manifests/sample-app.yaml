# nginx, serving one page from a volume, behind a password if there is HTTPS. The page says when the volume was first used,
# which shows that an upgrade or a restore kept the data.
apiVersion: v1
kind: Secret
metadata:
  name: app
stringData:
  htpasswd: 'admin:{PLAIN}{{secret:Login}}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  default.conf: |
    server {
      listen 8080;
      location = /healthz { return 200; }
      location = /notice { internal; return 200 '{{parameter:Notice}}'; }
      location / {
        add_after_body /notice;
        # The file keeps its date when the notice changes, so a browser's copy may be out of date.
        if_modified_since off;
        etag off;
        auth_basic {{parameter:Realm}};
        auth_basic_user_file /etc/login/htpasswd;
        root /data/site;
      }
    }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: app
spec:
  storageClassName: encrypted-gp3
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: 1
  # The volume attaches to one node at a time.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: app }
  template:
    metadata:
      labels: { app: app }
      annotations:
        backup.velero.io/backup-volumes-excludes: cache,run
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        fsGroup: 101
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: app
          image: '{{parameter:Image}}'
          command:
            - sh
            - -ec
            - |
              mkdir -p /data/site
              test -f /data/site/index.html || echo "This volume was first used on $(date -u)." > /data/site/index.html
              exec nginx -g 'daemon off;'
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: login, mountPath: /etc/login }
            - { name: settings, mountPath: /etc/nginx/conf.d }
            - { name: cache, mountPath: /var/cache/nginx }
            - { name: run, mountPath: /run }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: app } }
        - { name: login, secret: { secretName: app } }
        - { name: settings, configMap: { name: app } }
        - { name: cache, emptyDir: {} }
        - { name: run, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  selector: { app: app }
  ports:
    - { port: 80, targetPort: http }
