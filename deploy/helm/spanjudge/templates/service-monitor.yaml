{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "spanjudge.name" . }}
  labels: {{- merge (include "spanjudge.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "spanjudge.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: web
      scheme: {{ include "spanjudge.webScheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "spanjudge.name" . }}}
        # The operator's `service` would turn the agent's own into `exported_service`.
        - {action: labeldrop, regex: service|endpoint|container}
      {{- with .Values.serviceMonitor.endpoint }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
{{- end }}
