apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apis
  namespace: flux-system
spec:
  interval: 10m
  path: ./apis
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
