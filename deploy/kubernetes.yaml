# The nightly job, the review page and the look-up service on one volume. docs/scheduling.md says what to create first.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: steward-data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 20Gi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: steward-night}
spec:
  schedule: "15 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 5, 6]}
      template:
        spec:
          restartPolicy: Never
          # On one node the two pods can share the volume, and see each other's locks.
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - labelSelector: {matchLabels: {app: steward}}
                  topologyKey: kubernetes.io/hostname
          securityContext: {runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
          containers:
            - name: night
              image: cluedin-steward
              args: [sync, /job/customers.yaml, --write, --decisions, /data/decisions.csv,
                     --out, /data/out, --report, "html,golden", --index, /data/customers.index]
              env:
                - {name: CLUEDIN_CONTEXT, value: /secret/context.json}
              resources: {requests: {cpu: "2", memory: 4Gi}}
              securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: job, mountPath: /job}
                - {name: context, mountPath: /secret}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: steward-data}}
            - {name: job, configMap: {name: steward-job}}
            - {name: context, secret: {secretName: cluedin-context}}
            - {name: tmp, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: steward}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: steward}}
  template:
    metadata: {labels: {app: steward}}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      initContainers:
        # On an empty volume, this gives the two servers something to show. It writes nothing to CluedIn.
        - name: first-run
          image: cluedin-steward
          command:
            - sh
            - -c
            - |
              test -e /data/decisions.csv || test -e /data/out/groups.csv || echo left_id,right_id,verdict > /data/decisions.csv
              test -e /data/customers.index || exec steward sync /job/customers.yaml --decisions /data/decisions.csv \
                --out /data/out --report html,golden --index /data/customers.index
          env:
            - {name: CLUEDIN_CONTEXT, value: /secret/context.json}
          securityContext: &locked-down {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: job, mountPath: /job}
            - {name: context, mountPath: /secret}
            - {name: tmp, mountPath: /tmp, subPath: first-run}
      containers:
        - name: review
          image: cluedin-steward
          args: [review, /data/out, --decisions, /data/decisions.csv, --job, /data/taught.yaml,
                 --port, "8400", --user-header, X-Remote-User]
          env:
            - {name: STEWARD_PROXY_SECRET, valueFrom: {secretKeyRef: {name: steward-keys, key: proxy-secret}}}
          resources: {requests: {memory: 2Gi}}
          securityContext: *locked-down
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp, subPath: review}
        - name: sign-in
          image: nginxinc/nginx-unprivileged:stable
          env:
            - {name: STEWARD_PROXY_SECRET, valueFrom: {secretKeyRef: {name: steward-keys, key: proxy-secret}}}
          securityContext: *locked-down
          volumeMounts:
            - {name: sign-in, mountPath: /etc/nginx/templates}
            - {name: keys, mountPath: /etc/nginx/stewards.htpasswd, subPath: stewards.htpasswd}
            - {name: tmp, mountPath: /etc/nginx/conf.d, subPath: sign-in-settings}
            - {name: tmp, mountPath: /tmp, subPath: sign-in}
        - name: look-up
          image: cluedin-steward
          args: [serve, /data/customers.index, --host, 0.0.0.0, --port, "8410"]
          env:
            - {name: STEWARD_API_KEY, valueFrom: {secretKeyRef: {name: steward-keys, key: api-key}}}
          readinessProbe: {httpGet: {path: /health, port: 8410}, timeoutSeconds: 5}
          resources: {requests: {cpu: "1", memory: 3Gi}}
          securityContext: *locked-down
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: tmp, mountPath: /tmp, subPath: look-up}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: steward-data}}
        - {name: job, configMap: {name: steward-job}}
        - {name: context, secret: {secretName: cluedin-context}}
        - {name: keys, secret: {secretName: steward-keys}}
        - {name: sign-in, configMap: {name: steward-sign-in}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: steward-sign-in}
data:
  default.conf.template: |
    server {
        listen 8080;
        absolute_redirect off;
        location /review/ {
            auth_basic "Stewards";
            auth_basic_user_file stewards.htpasswd;
            proxy_pass http://127.0.0.1:8400;
            proxy_set_header Host $http_host;
            proxy_set_header X-Remote-User $remote_user;
            proxy_set_header X-Steward-Secret "${STEWARD_PROXY_SECRET}";
        }
    }
---
apiVersion: v1
kind: Service
metadata: {name: steward}
spec:
  selector: {app: steward}
  ports:
    - {name: review, port: 8080}
    - {name: look-up, port: 8410}
