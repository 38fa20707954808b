{{- if and (not .Values.kafka.brokers) (gt (int .Values.roles.reporter.replicas) 1) }}
{{- fail "More than one replica needs kafka.brokers: each embedded log would see only part of a trace" }}
{{- end -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "spanjudge.name" . }}-reporter
  labels: {{- include "spanjudge.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "spanjudge.name" . }}-metrics
  replicas: {{ .Values.roles.reporter.replicas }}
  selector:
    matchLabels:
      {{- include "spanjudge.selector" . | nindent 6 }}
      app.kubernetes.io/component: reporter
  template: {{- include "spanjudge.pod" (dict "role" "reporter" "root" .) | nindent 4 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.storage.size }}
