apiVersion: platform.example.org/v1
kind: WebService
metadata:
  name: example
spec:
  autoscaling: {min: 2, max: 8}
  resources: {cpu: 250m, memory: 256Mi}
