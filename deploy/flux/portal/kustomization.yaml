apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: claimdesk
resources:
  - namespace.yaml
  - ../../sqlite # or ../../postgres
  - ../function # leave this and the patch below out if the built-in functions are enough
components:
  - ../../reader # leave this and CLAIMDESK_CLUSTER out to read no cluster
images:
  - name: claimdesk
    newName: registry.example.org/platform/claimdesk
    newTag: v0.1.0
configMapGenerator:
  - name: claimdesk
    literals:
      - CLAIMDESK_BASE_URL=https://claimdesk.example.org
      - CLAIMDESK_OIDC_ISSUER=https://id.example.org
      - CLAIMDESK_OIDC_CLIENT_ID=claimdesk
      - CLAIMDESK_REPO_URL=https://git.example.org/platform/flux.git
      - CLAIMDESK_FORGE=gitea
      - CLAIMDESK_FORGE_URL=https://git.example.org
      - CLAIMDESK_FORGE_REPO=platform/flux
      - CLAIMDESK_CLUSTER=clusters/prod=in-cluster
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: claimdesk
      spec:
        template:
          spec:
            containers:
              - name: claimdesk
                env:
                  - name: CLAIMDESK_FUNCTION
                    value: function-patch-and-transform=claimdesk-function-patch-and-transform:9443
                  - name: CLAIMDESK_FUNCTION_CERTS
                    value: /function-tls
                volumeMounts:
                  - {name: function-tls, mountPath: /function-tls, readOnly: true}
            volumes:
              - name: function-tls
                secret:
                  secretName: claimdesk-function-client-tls
