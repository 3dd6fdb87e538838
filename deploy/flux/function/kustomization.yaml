# One such folder for each function. The image is read from the Function that Crossplane installs, so there is one pin.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -patch-and-transform
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/instance: patch-and-transform
resources:
  - ../../functions
  - pin.yaml # replace with the path of your own Function's file
patches:
  - target: {kind: Function}
    patch: |
      apiVersion: pkg.crossplane.io/v1
      kind: Function
      metadata:
        name: any
        annotations:
          config.kubernetes.io/local-config: "true"
replacements:
  - source: {kind: Function, fieldPath: spec.package}
    targets:
      - select: {kind: Deployment}
        fieldPaths: ["spec.template.spec.containers.[name=function].image"]
