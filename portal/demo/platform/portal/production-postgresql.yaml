apiVersion: platform.example.org/v1
kind: Database
metadata:
  name: example
spec:
  size: medium
  storageGB: 100
  instances: 3
  backup:
    keepDays: 30
