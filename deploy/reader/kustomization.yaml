# Lets the portal read status from the cluster that it runs on, once CLAIMDESK_CLUSTER is ROOT=in-cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - role.yaml
  - binding.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: claimdesk
      spec:
        template:
          spec:
            automountServiceAccountToken: true
