{{- if .Values.kafka.brokers }}
{{- range $role := list "receiver" "evaluator" "judge" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "spanjudge.name" $ }}-{{ $role }}
  labels: {{- include "spanjudge.labels" $ | nindent 4 }}
spec:
  {{- if or (not $.Values.autoscaling.enabled) (eq $role "receiver") }}
  replicas: {{ (index $.Values.roles $role).replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "spanjudge.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template: {{- include "spanjudge.pod" (dict "role" $role "root" $) | nindent 4 }}
{{- end }}
{{- end }}
