apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: claimdesk
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: claimdesk
  policyTypes: [Ingress, Egress]
  ingress:
    # Put this label on the namespaces of your ingress, Backstage and Prometheus.
    - from:
        - namespaceSelector:
            matchLabels:
              claimdesk.io/client: "true"
      ports:
        - port: http
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53}
        - {port: 22} # Git over SSH
        - {port: 443} # the issuer, the forge and registries
        - {port: 5432} # PostgreSQL
        - {port: 6443} # the API server
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/component: claimdesk-function
      ports:
        - port: 9443
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: claimdesk-function
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: claimdesk-function
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: claimdesk
      ports:
        - port: grpc
