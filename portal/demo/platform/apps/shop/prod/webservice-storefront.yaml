apiVersion: platform.example.org/v1
kind: WebService
metadata:
  name: storefront
  namespace: shop
spec:
  image:
    repository: registry.example.org/shop/storefront
    tag: 1.4.2 # {"$imagepolicy": "flux-system:storefront:tag"}
  hostname: shop.${domain}
  # Three pods carry the night; the rest are for the evening peak.
  autoscaling: {min: 3, max: 12}
  env:
    - name: LOG_LEVEL
      value: info
    - name: DATABASE_URL
      secretKeyRef:
        name: orders-app
        key: uri
