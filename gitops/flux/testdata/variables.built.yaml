clusters/prod:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: config
      namespace: flux-system
    spec:
      path: ./config
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: tenants
      namespace: flux-system
    spec:
      patches:
        - patch: |
            - op: add
              path: /spec/postBuild
              value:
                substitute: {region: "${region}", count: "3"}
                substituteFrom: [{kind: ConfigMap, name: generated}]
          target:
            kind: Kustomization
            name: shop
      path: ./tenants
      postBuild:
        substituteFrom:
          - kind: ConfigMap
            name: cluster
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
flux-system/shop:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
      labels:
        kustomize.toolkit.fluxcd.io/name: shop
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: raw
      namespace: ${team}
    spec:
      script: echo ${HOME} $$
  - apiVersion: example.org/v1
    kind: App
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: shop
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: shop-a
      namespace: shop
    spec:
      args:
        - ${region}
        - eu-west-3
        - echo $HOME
      big: 9007199254740992
      env:
        - name: URL
          value: https://shop.example.org/${path}
        - name: LEVEL
          value: info
      loud: SHOP
      price: $5 or $6
      region: eu-west-3
      replicas: 3
      shop-key: x
      tier: basic
flux-system/tenants:
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      labels:
        kustomize.toolkit.fluxcd.io/name: tenants
        kustomize.toolkit.fluxcd.io/namespace: flux-system
      name: shop
      namespace: flux-system
    spec:
      path: ./apps/prod
      postBuild:
        substitute:
          count: "3"
          region: eu-west-3
        substituteFrom:
          - kind: ConfigMap
            name: generated
      prune: true
      sourceRef:
        kind: GitRepository
        name: flux-system
