apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: webservices.platform.example.org
spec:
  group: platform.example.org
  names:
    kind: WebService
    plural: webservices
  scope: Namespaced
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: A container that serves HTTP, with a Service and, if it has a host name, a route from outside.
          properties:
            spec:
              type: object
              required: [image]
              x-kubernetes-validations:
                - rule: "!(has(self.replicas) && has(self.autoscaling))"
                  message: Set either replicas or autoscaling, not both.
                  fieldPath: .replicas
              properties:
                image:
                  type: object
                  required: [repository, tag]
                  properties:
                    repository:
                      type: string
                      description: The image, without its tag.
                      pattern: ^[a-z0-9][a-z0-9._/:-]*$
                    tag:
                      type: string
                      description: The version to run.
                      pattern: ^[A-Za-z0-9_][A-Za-z0-9._-]*$
                port:
                  type: integer
                  description: The port that the container listens on.
                  default: 8080
                  minimum: 1
                  maximum: 65535
                hostname:
                  type: string
                  description: Makes the service reachable from outside the cluster.
                  format: hostname
                replicas:
                  type: integer
                  description: A fixed number of pods. Without this or autoscaling, there are two.
                  minimum: 0
                  maximum: 50
                autoscaling:
                  type: object
                  description: Lets the number of pods follow the load.
                  x-kubernetes-validations:
                    - rule: self.min <= self.max
                      message: The minimum may not be above the maximum.
                  properties:
                    min: {type: integer, default: 2, minimum: 1}
                    max: {type: integer, default: 10, maximum: 50}
                    targetCPU:
                      type: integer
                      description: The share of requested CPU to aim for, in percent.
                      default: 70
                      minimum: 10
                      maximum: 100
                resources:
                  type: object
                  description: What each pod is guaranteed.
                  properties:
                    cpu: {x-kubernetes-int-or-string: true}
                    memory: {type: string, pattern: "^[0-9]+(Mi|Gi)$"}
                env:
                  type: array
                  description: Each has either a value or a reference to a Secret.
                  maxItems: 100
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations:
                      - rule: has(self.value) != has(self.secretKeyRef)
                        message: Give either a value or a secret key ref.
                    properties:
                      name: {type: string, pattern: "^[A-Za-z_][A-Za-z0-9_]*$"}
                      value: {type: string}
                      secretKeyRef:
                        type: object
                        required: [name, key]
                        properties:
                          name: {type: string, description: A Secret in the same namespace.}
                          key: {type: string}
                args:
                  type: array
                  items: {type: string}
