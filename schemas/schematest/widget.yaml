apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: widgets.test.example.org
spec:
  group: test.example.org
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: A kind with one field of every sort.
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: {type: string, enum: [small, large]}
                replicas: {type: integer, minimum: 1, default: 2}
                offset: {type: integer, format: int64}
                ratio: {type: number, maximum: 1, exclusiveMaximum: true}
                level: {type: integer, enum: [0, 1, 1000000]}
                public: {type: boolean, default: true}
                note: {type: string}
                owner: {type: string, nullable: true}
                since: {type: string, format: date-time}
                surge: {x-kubernetes-int-or-string: true}
                region:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: region cannot be changed}
                args: {type: array, items: {type: string}}
                grid: {type: array, items: {type: array, items: {type: integer}}}
                tags: {type: object, additionalProperties: {type: string}}
                scratch: {type: object}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
                extras:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    known: {type: string}
                scaling:
                  type: object
                  properties:
                    min: {type: integer, default: 1}
                    max: {type: integer, default: 10}
                  x-kubernetes-validations:
                    - {rule: self.min <= self.max, message: min may not be above max}
                source:
                  type: object
                  properties:
                    git: {type: string}
                    image: {type: string}
                  oneOf: [{required: [git]}, {required: [image]}]
                backup:
                  type: object
                  required: [store]
                  properties:
                    schedule: {type: string}
                    store:
                      type: object
                      required: [bucket]
                      properties:
                        bucket: {type: string}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      port: {type: integer}
