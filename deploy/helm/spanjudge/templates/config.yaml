{{- if dig "kafka" "brokers" "" .Values.config }}
{{- fail "Set the brokers as kafka.brokers, outside config, so that the chart knows of them" }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "spanjudge.name" . }}
  labels: {{- include "spanjudge.labels" . | nindent 4 }}
data:
  spanjudge.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
