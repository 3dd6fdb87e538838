apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: claimdesk
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: claimdesk
