apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata:
  name: shop
  namespace: shop
spec:
  approvePlan: auto
  interval: 10m
  path: ./modules/network
  serviceAccountName: network-runner
  sourceRef:
    kind: GitRepository
    name: flux-system
    namespace: flux-system
  vars:
    - name: cidr
      value: 10.20.0.0/16
    - name: zones
      value: 3
    - name: name
      value: shop-prod-shop
    - name: region
      value: eu-west-1
  writeOutputsToSecret:
    name: shop-network
