# For your cluster's folder, with deploy/ copied into the Flux repository.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: claimdesk
  namespace: flux-system
spec:
  interval: 10m
  path: ./deploy/flux/portal
  prune: true
  wait: true
  sourceRef:
    kind: GitRepository
    name: flux-system
