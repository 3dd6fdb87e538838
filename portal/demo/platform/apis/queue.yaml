apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xqueues.platform.example.org
spec:
  group: platform.example.org
  names:
    kind: XQueue
    plural: xqueues
  claimNames:
    kind: Queue
    plural: queues
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: A message queue, with a dead-letter queue for what keeps failing.
          properties:
            spec:
              type: object
              properties:
                ordered:
                  type: boolean
                  description: Delivers messages in order, at a lower rate.
                  default: false
                retentionHours:
                  type: integer
                  description: How long an unread message is kept.
                  default: 96
                  minimum: 1
                  maximum: 336
                maxAttempts:
                  type: integer
                  description: Deliveries before a message goes to the dead-letter queue.
                  default: 5
                  minimum: 1
