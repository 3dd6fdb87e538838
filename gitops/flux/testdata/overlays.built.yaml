clusters/prod:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: dev
      namespace: flux-system
    spec:
      path: ./apps/dev
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
      suspend: true
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: prod
      namespace: flux-system
    spec:
      commonMetadata:
        annotations:
          note: ${untouched}
        labels:
          owner: platform
      components:
        - ../components/costs
      images:
        - name: web
          newName: mirror.example.org/web
          newTag: "3"
      nameSuffix: -live
      patches:
        - patch: |
            - {op: replace, path: /spec/replicas, value: 7}
          target:
            kind: App
            name: web
      path: ./apps/prod
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
      targetNamespace: shop-prod
flux-system/dev:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        debug: "true"
        env: dev
        kustomize.toolkit.fluxcd.io/name: dev
        kustomize.toolkit.fluxcd.io/namespace: flux-system
        tier: app
      name: dev-debug
      namespace: shop-dev
    spec:
      podLabels:
        pod: dev
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        env: dev
        kustomize.toolkit.fluxcd.io/name: dev
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: dev-own
      namespace: shop-dev
    spec:
      podLabels:
        pod: dev
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        env: dev
        kustomize.toolkit.fluxcd.io/name: dev
        kustomize.toolkit.fluxcd.io/namespace: flux-system
        tier: app
      name: dev-web
      namespace: shop-dev
    spec:
      containers:
        - image: web:1
          name: web
      debug: true
      podLabels:
        pod: dev
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        queue: jobs
      labels:
        env: dev
        kustomize.toolkit.fluxcd.io/name: dev
        kustomize.toolkit.fluxcd.io/namespace: flux-system
        tier: app
      name: renamed
      namespace: shop-dev
    spec:
      podLabels:
        pod: dev
      replicas: 1
flux-system/prod:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        note: ${untouched}
      labels:
        centre: "42"
        kustomize.toolkit.fluxcd.io/name: prod
        kustomize.toolkit.fluxcd.io/namespace: flux-system
        owner: platform
      name: monitor-live
      namespace: shop-prod
    spec:
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        note: ${untouched}
      labels:
        centre: "42"
        kustomize.toolkit.fluxcd.io/name: prod
        kustomize.toolkit.fluxcd.io/namespace: flux-system
        owner: platform
        tier: app
      name: web-live
      namespace: shop-prod
    spec:
      containers:
        - image: mirror.example.org/web:3
          name: web
      monitored: true
      replicas: 7
      size: large
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        note: ${untouched}
        queue: jobs
      labels:
        centre: "42"
        kustomize.toolkit.fluxcd.io/name: prod
        kustomize.toolkit.fluxcd.io/namespace: flux-system
        owner: platform
        tier: app
      name: worker-live
      namespace: shop-prod
    spec:
      monitored: true
      replicas: 1
