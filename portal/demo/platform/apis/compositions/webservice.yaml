apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: webservice
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1
    kind: WebService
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
            {{- $pods := dict "app.kubernetes.io/name" $name | toJson }}
            ---
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "deployment" }}
            spec:
              {{- if not $xr.spec.autoscaling }}
              replicas: {{ dig "replicas" 2 $xr.spec }}
              {{- end }}
              selector:
                matchLabels: {{ $pods }}
              template:
                metadata:
                  labels: {{ $pods }}
                spec:
                  containers:
                    - name: app
                      image: {{ printf "%s:%s" $xr.spec.image.repository $xr.spec.image.tag | quote }}
                      ports:
                        - {name: http, containerPort: {{ $xr.spec.port }}}
                      resources:
                        requests: {{ mergeOverwrite (dict "cpu" "100m" "memory" "128Mi") ($xr.spec.resources | default dict) | toJson }}
                      {{- with $xr.spec.args }}
                      args: {{ toJson . }}
                      {{- end }}
                      {{- with $xr.spec.env }}
                      env:
                        {{- range . }}
                        - name: {{ toJson .name }}
                          {{- if .secretKeyRef }}
                          valueFrom:
                            secretKeyRef: {{ toJson .secretKeyRef }}
                          {{- else }}
                          value: {{ toJson .value }}
                          {{- end }}
                        {{- end }}
                      {{- end }}
            ---
            apiVersion: v1
            kind: Service
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "service" }}
            spec:
              selector: {{ $pods }}
              ports:
                - {name: http, port: 80, targetPort: http}
            {{- with $xr.spec.autoscaling }}
            ---
            apiVersion: autoscaling/v2
            kind: HorizontalPodAutoscaler
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "autoscaler" }}
            spec:
              scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name | quote }}}
              minReplicas: {{ .min }}
              maxReplicas: {{ .max }}
              metrics:
                - type: Resource
                  resource:
                    name: cpu
                    target: {type: Utilization, averageUtilization: {{ .targetCPU }}}
            {{- end }}
            {{- with $xr.spec.hostname }}
            ---
            apiVersion: gateway.networking.k8s.io/v1
            kind: HTTPRoute
            metadata:
              name: {{ $name | quote }}
              annotations:
                {{ setResourceNameAnnotation "route" }}
            spec:
              parentRefs:
                - {{ toJson $platform.gateway }}
              hostnames: [{{ toJson . }}]
              rules:
                - backendRefs:
                    - {name: {{ $name | quote }}, port: 80}
            {{- end }}
    - step: readiness
      functionRef:
        name: function-auto-ready
