apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: databases.platform.example.org
spec:
  group: platform.example.org
  names:
    kind: Database
    plural: databases
  scope: Namespaced
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: A PostgreSQL cluster with replicas and nightly backups. Its credentials arrive in a Secret.
          properties:
            spec:
              type: object
              required: [size, storageGB]
              properties:
                size:
                  type: string
                  description: CPU and memory of each instance.
                  enum: [small, medium, large]
                storageGB:
                  type: integer
                  title: Storage (GB)
                  description: Disk for each instance. It can grow, but never shrink.
                  minimum: 1
                  maximum: 4000
                  x-kubernetes-validations:
                    - rule: self >= oldSelf
                      message: Storage can only grow.
                instances:
                  type: integer
                  description: One primary; the rest are replicas.
                  default: 1
                  minimum: 1
                  maximum: 5
                version:
                  type: integer
                  description: PostgreSQL's major version.
                  enum: [16, 17, 18]
                  default: 18
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: The major version cannot be changed in place.
                backup:
                  type: object
                  description: Nightly backups to object storage.
                  required: [keepDays]
                  properties:
                    keepDays: {type: integer, minimum: 1, maximum: 365}
                    schedule: {type: string, description: A cron expression in UTC., default: 0 2 * * *}
                parameters:
                  type: object
                  description: Settings for postgresql.conf.
                  additionalProperties: {type: string}
