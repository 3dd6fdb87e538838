apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: claimdesk
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: claimdesk
subjects:
  # kustomize gives it the namespace of the service account.
  - kind: ServiceAccount
    name: claimdesk
