apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: platform
data:
  account: "111122223333"
  region: eu-west-1
  prefix: example
  storageClass: gp3
  postgresImage: registry.example.org/postgresql
  gateway: {name: public, namespace: gateways}
