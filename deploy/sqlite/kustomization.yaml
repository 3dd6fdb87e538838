# One replica, with its database on a volume.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - volume.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: claimdesk
      spec:
        replicas: 1
        strategy:
          type: Recreate
        template:
          spec:
            volumes:
              - name: data
                emptyDir: null
                persistentVolumeClaim:
                  claimName: claimdesk
