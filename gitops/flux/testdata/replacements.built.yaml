clusters/prod:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: apps
      namespace: flux-system
    spec:
      path: ./apps/prod
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
flux-system/apps:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: prod-db
      namespace: shop
    spec:
      database: prod-db
      replicas: 1
      zone: a
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: prod-web
      namespace: shop
    spec:
      database: prod-db
      host: web.shop
      replicas: 5
