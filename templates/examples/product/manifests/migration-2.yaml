apiVersion: batch/v1
kind: Job
metadata: { name: migration-2 }
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: psql
          image: postgres:17.2
          env:
            - name: URL
              valueFrom: { secretKeyRef: { name: database, key: url } }
          # It can run again, as it does after a failed update.
          command:
            - psql
            - $(URL)
            - --command
            - |
              CREATE TABLE IF NOT EXISTS products (id serial PRIMARY KEY, name text NOT NULL);
              GRANT SELECT ON products TO visitor;
              ALTER TABLE products ADD COLUMN IF NOT EXISTS cents integer;
