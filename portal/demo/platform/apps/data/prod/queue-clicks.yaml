apiVersion: platform.example.org/v1
kind: Queue
metadata:
  name: clicks
  namespace: data
spec:
  retentionHours: 24
