# Several replicas on PostgreSQL. Each keeps only a Git mirror on its own disk.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - disruption-budget.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: claimdesk
      spec:
        replicas: 2
        template:
          spec:
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: claimdesk
            containers:
              - name: claimdesk
                env:
                  # Named here so that a pod without it does not start, rather than keep requests in a database of its own.
                  - name: CLAIMDESK_DATABASE_URL
                    valueFrom:
                      secretKeyRef: {name: claimdesk, key: CLAIMDESK_DATABASE_URL}
