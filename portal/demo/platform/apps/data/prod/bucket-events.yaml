apiVersion: platform.example.org/v1
kind: Bucket
metadata:
  name: events
  namespace: data
spec:
  region: eu-west-1
  versioning: false
  expiry:
    - afterDays: 90
      prefix: raw/
