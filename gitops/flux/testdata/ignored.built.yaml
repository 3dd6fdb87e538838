clusters/prod:
  - apiVersion: source.toolkit.fluxcd.io/v1
    kind: GitRepository
    metadata:
      name: flux-system
      namespace: flux-system
    spec:
      ignore: |
        /apps/shop/old/
      url: https://git.example.org/fleet.git
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: apps
      namespace: flux-system
    spec:
      path: ./apps
      postBuild:
        substitute:
          region: eu-west-3
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
      targetNamespace: shop
flux-system/apps:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: a
      namespace: shop
    spec:
      replicas: 1
