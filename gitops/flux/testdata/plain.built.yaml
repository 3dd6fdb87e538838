clusters/prod:
  - apiVersion: example.org/v1
    kind: App
    metadata:
      annotations:
        owner: shop
      labels:
        app: web
      name: x-a
      namespace: shop
    spec:
      note: ${kept} $$
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      annotations:
        owner: shop
      labels:
        app: web
      name: x-reader
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        owner: shop
      labels:
        app: web
      name: x-web
      namespace: shop
    spec:
      replicas: 4
      selector:
        matchLabels:
          app: web
      template:
        metadata:
          annotations:
            owner: shop
          labels:
            app: web
        spec:
          containers:
            - image: web
              name: web
  - apiVersion: v1
    kind: Namespace
    metadata:
      annotations:
        owner: shop
      labels:
        app: web
      name: shop
