apiVersion: v1
kind: ServiceAccount
metadata:
  name: claimdesk
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: claimdesk
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: claimdesk
  template:
    metadata:
      labels:
        app.kubernetes.io/name: claimdesk
    spec:
      serviceAccountName: claimdesk
      automountServiceAccountToken: false
      # A Service's variables would start with CLAIMDESK_, like the settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: claimdesk
          image: claimdesk
          args: [serve, "--listen=:7777", --data-dir=/data]
          envFrom:
            - configMapRef:
                name: claimdesk
            - secretRef:
                name: claimdesk
          env:
            - name: GOMEMLIMIT
              value: 800MiB
          ports:
            - name: http
              containerPort: 7777
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            # Keeps answering until the Service has stopped sending calls.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
