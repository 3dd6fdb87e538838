# What the end-to-end tests give to Claimdesk and to Crossplane's engine alike.
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata: {name: base}
data: {region: north, tier: gold, limits: {cpu: 1, memory: 2}, zones: [a, b]}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata: {name: small-1, labels: {size: small, team: all}}
data: {rank: 10, limits: {cpu: 2}, zones: [c]}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata: {name: small-2, labels: {size: small, team: all}}
data: {rank: 9, limits: {cpu: 3, disk: null}}
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata: {name: gold, labels: {tier: gold}}
data: {support: always}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ports, namespace: team, labels: {shared: "yes"}}
data: {http: "80"}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: three-steps}
spec:
  compositeTypeRef: {apiVersion: test.example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
    - step: environment
      functionRef: {name: function-environment-configs}
      input:
        apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
        kind: Input
        spec:
          environmentConfigs: [{ref: {name: base}}]
    - step: template
      functionRef: {name: function-go-templating}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- $xr := .observed.composite.resource }}
            {{- range $zone := (index .context "apiextensions.crossplane.io/environment").zones }}
            ---
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              annotations: { {{ setResourceNameAnnotation (print "zone-" $zone) }} }
            spec:
              template: {spec: {nodeSelector: {zone: {{ $zone }}, size: {{ $xr.spec.size }}}}}
            {{- end }}
    - step: patch
      functionRef: {name: function-patch-and-transform}
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: bucket
            base: {apiVersion: s3.aws.m.upbound.io/v1beta1, kind: Bucket}
            patches:
              - {type: FromEnvironmentFieldPath, fromFieldPath: region, toFieldPath: spec.forProvider.region}
              - type: FromCompositeFieldPath
                fromFieldPath: metadata.uid
                toFieldPath: spec.forProvider.tags.owner
                transforms: [{type: string, string: {type: Format, fmt: "uid-%s"}}]
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: every-feature}
spec:
  compositeTypeRef: {apiVersion: test.example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
    - step: environment
      functionRef: {name: function-environment-configs}
      input:
        apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
        kind: Input
        spec:
          defaultData: {region: nowhere, fallback: true}
          policy: {resolution: Optional}
          environmentConfigs:
            - {type: Reference, ref: {name: base}}
            - {ref: {name: absent}}
            - type: Selector
              selector:
                mode: Multiple
                sortByFieldPath: data.rank
                matchLabels:
                  - {key: size, valueFromFieldPath: spec.size}
                  - {key: team, type: Value, value: all}
                  - {key: other, valueFromFieldPath: spec.absent, fromFieldPathPolicy: Optional}
            - type: Selector
              toFieldPath: first.small
              selector: {mode: Multiple, maxMatch: 1, minMatch: 2, matchLabels: [{key: team, type: Value, value: all}]}
            - type: Selector
              selector: {matchLabels: [{key: tier, type: FromEnvironmentFieldPath, valueFromFieldPath: tier, fromFieldPathPolicy: Optional}]}
    - step: first
      functionRef: {name: function-go-templating}
      requirements:
        requiredResources: [{requirementName: declared, apiVersion: v1, kind: ConfigMap, namespace: team, name: ports}]
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        delims: {left: "[[", right: "]]"}
        options: [missingkey=zero]
        inline:
          templates:
            - |
              apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
              kind: ExtraResources
              requirements:
                byLabel: {apiVersion: v1, kind: ConfigMap, namespace: team, matchLabels: {shared: "yes"}}
                byName: {apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, matchName: gold}
                absent: {apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, matchName: absent}
            - |
              apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
              kind: Context
              data:
                apiextensions.crossplane.io/environment: {region: "", limits: {memory: 0}, zones: []}
                own: {nested: [1, 2.5]}
            - |
              apiVersion: test.example.org/v1
              kind: App
              status: {note: first}
            - |
              apiVersion: v1
              kind: ConfigMap
              metadata:
                name: first
                namespace: elsewhere
                annotations:
                  [[ setResourceNameAnnotation "first" ]]
                  gotemplating.fn.crossplane.io/ready: "True"
              data:
                braces: "{{ kept }}"
                required: [[ getExtraResources . "declared" | toJson | quote ]]
                extra: [[ .extraResources | toJson | quote ]]
    - step: second
      functionRef: {name: function-go-templating}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- define "labels" }}app: {{ .metadata.name | sha256sum | trunc 8 | quote }}{{ end }}
            {{- $xr := getCompositeResource . }}
            # A comment, and an empty document.
            ---
            ---
            apiVersion: example.org/v1
            kind: Everything
            metadata:
              generateName: {{ $xr.spec.values.prefix | default "" | quote }}
              labels: { {{ include "labels" $xr }} }
              annotations: { {{ setResourceNameAnnotation "second" }}, kept: "yes" }
            spec:
              context: {{ toJson .context }}
              desired: {{ dict "composite" .desired.composite.resource "first" .desired.resources.first.resource | toJson }}
              labels: {{ toJson $xr.metadata.labels }}
              own: {{ toJson $xr.spec.crossplane.compositionRef }}
              fromContext: {{ getExtraResourcesFromContext . "byLabel" | toJson }}
              yaml: {{ toYaml $xr.spec.values | quote }}
              values:
                {{- $xr.spec.values | toYaml | fromYaml | toYaml | nindent 4 }}
              types: {{ range $xr.spec.values }}{{ printf "%T " . }}{{ end }}
              unquoted: [yes, 010, 1e3, "1", null, {{ $xr.spec.absent }}]
              condition: {{ (getResourceCondition "Ready" (getComposedResource . "first")).Status }}
              counted: {{ until 3 | join "," | quote }}
