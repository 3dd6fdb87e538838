apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claimdesk
  annotations:
    # It holds the audit log.
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
