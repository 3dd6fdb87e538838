apiVersion: platform.example.org/v1
kind: Database
metadata:
  name: example
spec:
  size: small
  storageGB: 10
