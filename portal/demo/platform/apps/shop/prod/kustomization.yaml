apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bucket-product-images.yaml
  - database-orders.yaml
  - network-shop.yaml
  - webservice-storefront.yaml
