apiVersion: apps/v1
kind: Deployment
metadata:
  name: claimdesk-function
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: claimdesk-function
  template:
    metadata:
      labels:
        app.kubernetes.io/component: claimdesk-function
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 2000
        runAsGroup: 2000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: function
          image: function
          env:
            - name: TLS_SERVER_CERTS_DIR
              value: /tls
          ports:
            - name: grpc
              containerPort: 9443
          readinessProbe:
            tcpSocket: {port: grpc}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret:
            secretName: claimdesk-function-server-tls
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: claimdesk-function
spec:
  selector:
    app.kubernetes.io/component: claimdesk-function
  ports:
    - name: grpc
      port: 9443
