# One composition function, in a pod that has none of the portal's secrets and can reach nothing.
# An overlay names it and gives it its image: see ../flux/function.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - function.yaml
