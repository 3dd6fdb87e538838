apiVersion: v1
kind: Namespace
metadata:
  name: claimdesk
  labels:
    pod-security.kubernetes.io/enforce: restricted
