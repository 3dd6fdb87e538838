# This covers Flux, Crossplane's definitions and events, but none of your own kinds.
# Replace it with the output of: claimdesk doctor --role
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: claimdesk
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: ["apiextensions.crossplane.io"]
    resources: [compositeresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: [kustomizations]
    verbs: [list, watch]
  - apiGroups: ["source.toolkit.fluxcd.io"]
    resources: [gitrepositories]
    verbs: [list, watch]
