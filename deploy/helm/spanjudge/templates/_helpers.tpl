{{- define "spanjudge.name" -}}
{{- ternary .Release.Name (printf "%s-spanjudge" .Release.Name) (contains "spanjudge" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "spanjudge.selector" -}}
app.kubernetes.io/name: spanjudge
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "spanjudge.labels" -}}
{{ include "spanjudge.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "spanjudge.webScheme" -}}
{{ if dig "page" "tls" "" .Values.config }}https{{ else }}http{{ end }}
{{- end }}

{{/* The pod of one role. Takes `role` and `root`. */}}
{{- define "spanjudge.pod" -}}
{{- $values := .root.Values -}}
{{- $scheme := include "spanjudge.webScheme" .root | upper -}}
metadata:
  labels:
    {{- include "spanjudge.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .role }}
  annotations:
    checksum/config: {{ toYaml $values.config | sha256sum | quote }}
spec:
  automountServiceAccountToken: false
  # Their variables would begin with SPANJUDGE_, like settings.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  imagePullSecrets: {{ toJson $values.image.pullSecrets }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  containers:
    - name: spanjudge
      image: {{ printf "%s:%s" $values.image.repository (toString ($values.image.tag | default .root.Chart.AppVersion)) | quote }}
      # Variables and not flags, so that `kubectl exec ... spanjudge dead-letters` has them too.
      env:
        - {name: SPANJUDGE_CONFIG, value: /etc/spanjudge/spanjudge.yaml}
        {{- with $values.kafka.brokers }}
        - {name: SPANJUDGE_KAFKA, value: {{ join "," . | quote }}}
        - {name: SPANJUDGE_ROLES, value: {{ $.role }}}
        {{- end }}
      {{- with $values.environmentSecret }}
      envFrom:
        - secretRef: {name: {{ quote . }}}
      {{- end }}
      ports:
        - {name: otlp-grpc, containerPort: 4317}
        - {name: otlp-http, containerPort: 4318}
        - {name: web, containerPort: 4319}
      startupProbe:
        httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: web, scheme: {{ $scheme }}}
        timeoutSeconds: 5
      resources: {{ toJson (index $values.roles .role).resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: config, mountPath: /etc/spanjudge, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if eq .role "reporter" }}
        - {name: data, mountPath: /data}
        {{- end }}
        {{- if $values.filesSecret }}
        - {name: secrets, mountPath: /etc/spanjudge-secrets, readOnly: true}
        {{- end }}
  volumes:
    - name: config
      configMap: {name: {{ include "spanjudge.name" .root }}}
    - name: tmp
      emptyDir: {}
    {{- with $values.filesSecret }}
    - name: secrets
      secret: {secretName: {{ quote . }}}
    {{- end }}
{{- end }}
