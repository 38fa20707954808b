{{- if .Values.autoscaling.enabled }}
{{- if not .Values.kafka.brokers }}{{ fail "autoscaling needs kafka.brokers" }}{{ end }}
{{- $name := include "spanjudge.name" . }}
{{- range $role, $topic := dict "evaluator" "spans" "judge" "tasks" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}-{{ $role }}
  labels: {{- include "spanjudge.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ $name }}-{{ $role }}
  minReplicaCount: {{ (index $.Values.roles $role).replicas }}
  # A pod with no partition has no work.
  maxReplicaCount: {{ dig "kafka" "partitions" 6 $.Values.config }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling needs prometheusAddress" $.Values.autoscaling.prometheusAddress | quote }}
        query: max(spanjudge_backlog_records{namespace="{{ $.Release.Namespace }}", job="{{ $name }}", topic="{{ $topic }}"})
        threshold: {{ index $.Values.autoscaling.backlogPerPod $role | int | quote }}
{{- end }}
{{- end }}
