apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: bucket-s3
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1
    kind: Bucket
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
            {{- $name := $xr.metadata.name }}
            {{- $bucket := printf "%s-%s-%s" $platform.prefix $xr.metadata.namespace $name }}
            ---
            apiVersion: s3.aws.m.upbound.io/v1beta1
            kind: Bucket
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "bucket" }}
                crossplane.io/external-name: {{ $bucket }}
            spec:
              forProvider:
                region: {{ $xr.spec.region }}
                tags: {{ merge (dict "team" $xr.metadata.namespace) ($xr.spec.tags | default dict) | toJson }}
            ---
            apiVersion: s3.aws.m.upbound.io/v1beta1
            kind: BucketPublicAccessBlock
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "access" }}
            spec:
              forProvider:
                region: {{ $xr.spec.region }}
                bucket: {{ $bucket }}
                blockPublicAcls: true
                ignorePublicAcls: true
                blockPublicPolicy: {{ not $xr.spec.public }}
                restrictPublicBuckets: {{ not $xr.spec.public }}
            {{- if $xr.spec.public }}
            {{- $read := dict "Effect" "Allow" "Principal" "*" "Action" "s3:GetObject" "Resource" (printf "arn:aws:s3:::%s/*" $bucket) }}
            ---
            apiVersion: s3.aws.m.upbound.io/v1beta1
            kind: BucketPolicy
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "public-read" }}
            spec:
              forProvider:
                region: {{ $xr.spec.region }}
                bucket: {{ $bucket }}
                policy: {{ dict "Version" "2012-10-17" "Statement" (list $read) | toJson | quote }}
            {{- end }}
            {{- if $xr.spec.versioning }}
            ---
            apiVersion: s3.aws.m.upbound.io/v1beta1
            kind: BucketVersioning
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "versioning" }}
            spec:
              forProvider:
                region: {{ $xr.spec.region }}
                bucket: {{ $bucket }}
                versioningConfiguration: {status: Enabled}
            {{- end }}
            {{- with $xr.spec.expiry }}
            ---
            apiVersion: s3.aws.m.upbound.io/v1beta1
            kind: BucketLifecycleConfiguration
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "expiry" }}
            spec:
              forProvider:
                region: {{ $xr.spec.region }}
                bucket: {{ $bucket }}
                rule:
                  {{- range $i, $rule := . }}
                  - id: expiry-{{ $i }}
                    status: Enabled
                    filter: [{prefix: {{ $rule.prefix | default "" | toJson }}}]
                    expiration: [{days: {{ $rule.afterDays }}}]
                  {{- end }}
            {{- end }}
    - step: readiness
      functionRef:
        name: function-auto-ready
