apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-patch-and-transform
spec:
  package: registry.example.org/crossplane/function-patch-and-transform:v0.11.3
