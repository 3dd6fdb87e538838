apiVersion: platform.example.org/v1
kind: Database
metadata:
  name: orders
  namespace: shop
spec:
  size: medium
  storageGB: 100
  instances: 2 # the replica serves reports
  version: 17
  backup:
    keepDays: 30
