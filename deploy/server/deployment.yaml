apiVersion: apps/v1
kind: Deployment
metadata:
  name: overnight-server
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: overnight-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: overnight-server}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: server
          image: overnight:0.1.0
          args: [serve, --host=0.0.0.0, --port=8080, --workers=0, --max-memory=1G]
          env:
            - name: OVERNIGHT_DB
              valueFrom: {secretKeyRef: {name: overnight, key: db}}
            - name: OVERNIGHT_TOKEN
              valueFrom: {secretKeyRef: {name: overnight, key: token}}
            # Add the name of your Ingress or Route.
            - {name: OVERNIGHT_ALLOW_HOST, value: overnight-server overnight-server.*}
          ports:
            - {name: http, containerPort: 8080}
          # /healthz fails while the ledger is away, which a restart would not mend.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            tcpSocket: {port: http}
            periodSeconds: 20
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            # Four model processes at --max-memory, and the server itself.
            limits: {memory: 5Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
