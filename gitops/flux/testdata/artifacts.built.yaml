clusters/prod:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: generators
      namespace: flux-system
    spec:
      path: ./generators
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: shop
      namespace: flux-system
    spec:
      path: ./overlay
      postBuild:
        substitute:
          region: eu-west-3
      prune: true
      sourceRef:
        kind: ExternalArtifact
        name: shop
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: tools
      namespace: flux-system
    spec:
      path: ./
      prune: true
      sourceRef:
        kind: ExternalArtifact
        name: tools
flux-system/generators:
  - apiVersion: source.extensions.fluxcd.io/v1beta1
    kind: ArtifactGenerator
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: generators
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: split
      namespace: flux-system
    spec:
      artifacts:
        - copy:
            - from: '@repo/teams/shop/common/**'
              to: '@artifact/base/'
            - from: '@repo/teams/shop/prod/**'
              to: '@artifact/overlay/'
            - from: '@repo/overrides/b.yaml'
              to: '@artifact/base/b.yaml'
          name: shop
        - copy:
            - exclude:
                - '*.test.yaml'
              from: '@repo/tools'
              to: '@artifact/x/'
            - from: '@repo/extras/on-*.yaml'
              to: '@artifact/'
          name: tools
      sources:
        - alias: repo
          kind: GitRepository
          name: flux-system
flux-system/shop:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: shop
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: a
      namespace: shop
    spec:
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: shop
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: b
      namespace: shop
    spec:
      replicas: 9
flux-system/tools:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: tools
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: c
      namespace: tools
    spec:
      replicas: 1
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: tools
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: d
      namespace: tools
    spec:
      replicas: 1
