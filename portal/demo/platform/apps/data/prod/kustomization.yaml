apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bucket-events.yaml
  - queue-clicks.yaml
