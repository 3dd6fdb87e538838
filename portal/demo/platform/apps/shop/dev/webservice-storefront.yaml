apiVersion: platform.example.org/v1
kind: WebService
metadata:
  name: storefront
  namespace: shop-dev
spec:
  image:
    repository: registry.example.org/shop/storefront
    tag: 1.5.0-rc.1
  replicas: 1
