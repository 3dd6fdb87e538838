apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: buckets.platform.example.org
spec:
  group: platform.example.org
  names:
    kind: Bucket
    plural: buckets
  scope: Namespaced
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: Object storage, private and encrypted unless you say otherwise.
          properties:
            spec:
              type: object
              required: [region]
              properties:
                region:
                  type: string
                  enum: [eu-central-1, eu-west-1, us-east-1]
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: A bucket cannot move to another region.
                public:
                  type: boolean
                  description: Lets anyone read the objects.
                  default: false
                versioning:
                  type: boolean
                  description: Keeps earlier versions of each object.
                  default: true
                expiry:
                  type: array
                  description: Deletes objects once they are old enough.
                  items:
                    type: object
                    required: [afterDays]
                    properties:
                      afterDays: {type: integer, minimum: 1}
                      prefix: {type: string, description: Only objects whose key starts with this.}
                tags:
                  type: object
                  additionalProperties: {type: string}
