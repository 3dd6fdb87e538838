apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xdatabases.test.example.org
spec:
  group: test.example.org
  names: {kind: XDatabase, plural: xdatabases}
  claimNames: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: string}
                replicas: {type: integer, default: 1}
            status:
              type: object
              properties:
                endpoint: {type: string, description: Where clients connect.}
                url: {type: string}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: database
spec:
  compositeTypeRef: {apiVersion: test.example.org/v1, kind: XDatabase}
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef: {name: function-go-templating}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            apiVersion: cloud.example.org/v1
            kind: Instance
            metadata:
              annotations:
                {{ setResourceNameAnnotation "instance" }}
            ---
            apiVersion: cloud.example.org/v1
            kind: Gateway
            metadata:
              annotations:
                {{ setResourceNameAnnotation "gateway" }}
            ---
            apiVersion: v1
            kind: Secret
            metadata:
              namespace: prod
              annotations:
                {{ setResourceNameAnnotation "password" }}
