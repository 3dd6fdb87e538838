apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: database-cloudnative-pg
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1
    kind: Database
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
            {{- $sizes := dict "small" (dict "cpu" "1" "memory" "2Gi") "medium" (dict "cpu" "2" "memory" "8Gi") "large" (dict "cpu" "8" "memory" "32Gi") }}
            ---
            apiVersion: postgresql.cnpg.io/v1
            kind: Cluster
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "cluster" }}
            spec:
              instances: {{ $xr.spec.instances }}
              imageName: {{ $platform.postgresImage }}:{{ $xr.spec.version }}
              resources:
                requests: {{ get $sizes $xr.spec.size | toJson }}
              storage:
                size: {{ $xr.spec.storageGB }}Gi
                storageClass: {{ $platform.storageClass }}
              {{- with $xr.spec.parameters }}
              postgresql:
                parameters: {{ toJson . }}
              {{- end }}
            {{- with $xr.spec.backup }}
              backup:
                retentionPolicy: {{ .keepDays }}d
                barmanObjectStore:
                  destinationPath: s3://{{ $platform.prefix }}-{{ $xr.metadata.namespace }}-{{ $name }}-backups
                  s3Credentials: {inheritFromIAMRole: true}
            ---
            apiVersion: postgresql.cnpg.io/v1
            kind: ScheduledBackup
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "schedule" }}
            spec:
              cluster: {name: {{ $name | quote }}}
              # CloudNativePG's schedules start with the seconds.
              schedule: {{ print "0 " .schedule | toJson }}
            ---
            apiVersion: platform.example.org/v1
            kind: Bucket
            metadata:
              name: {{ $name }}-backups
              annotations:
                {{ setResourceNameAnnotation "backups" }}
            spec:
              region: {{ $platform.region }}
              versioning: false
            {{- end }}
    - step: readiness
      functionRef:
        name: function-auto-ready
