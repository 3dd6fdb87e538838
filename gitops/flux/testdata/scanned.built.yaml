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
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/prune: disabled
        weight: "3"
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: a2
      namespace: shop
    spec:
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: b
      namespace: shop
    spec:
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: c
      namespace: short
    spec:
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: apps
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: d
      namespace: bare
    spec:
      replicas: 1
flux-system/flux-system:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: flux-system
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: direct
      namespace: ops
    spec:
      replicas: 1
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: flux-system
        kustomize.toolkit.fluxcd.io/namespace: flux-system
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
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: flux-system
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: elsewhere
      namespace: flux-system
    spec:
      path: ./unused
      prune: true
      sourceRef:
        kind: GitRepository
        name: other
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: flux-system
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: flux-system
      namespace: flux-system
    spec:
      path: ./clusters/prod
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: flux-system
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: single
      namespace: flux-system
    spec:
      path: single/
      prune: false
      sourceRef:
        kind: GitRepository
        name: flux-system
flux-system/single:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: single
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: only
      namespace: shop
    spec:
      replicas: 1
