apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: crossplane-composes
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: ["*"]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: ["*"]}
  - {apiGroups: [postgresql.cnpg.io], resources: [clusters, scheduledbackups], verbs: ["*"]}
