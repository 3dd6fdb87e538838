apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: queue-sqs
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1
    kind: XQueue
  mode: Pipeline
  pipeline:
    - step: environment
      functionRef:
        name: function-environment-configs
      input:
        apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
        kind: Input
        spec:
          environmentConfigs:
            - ref:
                name: platform
    - step: resources
      functionRef:
        name: function-go-templating
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- $xr := .observed.composite.resource }}
            {{- $platform := index .context "apiextensions.crossplane.io/environment" }}
            {{- $claim := $xr.spec.claimRef }}
            {{- $queue := printf "%s-%s" $claim.namespace $claim.name }}
            {{- $suffix := ternary ".fifo" "" $xr.spec.ordered }}
            {{- $dead := printf "arn:aws:sqs:%s:%s:%s-dead%s" $platform.region $platform.account $queue $suffix }}
            ---
            apiVersion: sqs.aws.m.upbound.io/v1beta1
            kind: Queue
            metadata:
              name: {{ $claim.name | quote }}
              namespace: {{ $claim.namespace | quote }}
              annotations:
                {{ setResourceNameAnnotation "queue" }}
            spec:
              forProvider:
                name: {{ $queue }}{{ $suffix }}
                region: {{ $platform.region }}
                fifoQueue: {{ $xr.spec.ordered }}
                messageRetentionSeconds: {{ mul $xr.spec.retentionHours 3600 }}
                redrivePolicy: {{ dict "deadLetterTargetArn" $dead "maxReceiveCount" $xr.spec.maxAttempts | toJson | quote }}
            ---
            apiVersion: sqs.aws.m.upbound.io/v1beta1
            kind: Queue
            metadata:
              name: {{ $claim.name }}-dead
              namespace: {{ $claim.namespace | quote }}
              annotations:
                {{ setResourceNameAnnotation "dead-letters" }}
            spec:
              forProvider:
                name: {{ $queue }}-dead{{ $suffix }}
                region: {{ $platform.region }}
                fifoQueue: {{ $xr.spec.ordered }}
                messageRetentionSeconds: 1209600
    - step: readiness
      functionRef:
        name: function-auto-ready
