image:
  # Build deploy/Dockerfile and push it to a registry of yours.
  repository: spanjudge
  # By default, the chart's appVersion.
  tag: ""
  pullSecrets: []

# Brokers, each as HOST:PORT. With none, one pod runs every role on the embedded log, with the reporter's resources.
kafka:
  brokers: []

# spanjudge's configuration file, such as public_url, objectives and model.
config: {}

# A Secret whose keys become variables: OPENAI_API_KEY, SPANJUDGE_KAFKA__SASL__PASSWORD, SPANJUDGE_PAGE__TOKENS.
# With Kafka, put a long random SPANJUDGE_SECRET in it.
environmentSecret: ""
# A Secret whose keys become files in /etc/spanjudge-secrets, for certificates.
filesSecret: ""

roles:
  receiver:
    replicas: 2
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
  evaluator:
    replicas: 1
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {memory: 2Gi}
  judge:
    replicas: 1
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
  # A second reporter is a standby with the same rates, not more capacity.
  reporter:
    replicas: 1
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {memory: 2Gi}

# For each reporter's store, and the embedded log.
storage:
  size: 10Gi
  className: ""

nodeSelector: {}
tolerations: []

# Both need the Prometheus Operator. `labels` are those that your Prometheus selects them by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 10s
  # More fields of the endpoint, such as tlsConfig.
  endpoint: {}
prometheusRule:
  enabled: false
  labels: {}

# Scales the evaluators and judges on their backlog. It needs KEDA, Kafka and the ServiceMonitor.
autoscaling:
  enabled: false
  prometheusAddress: ""
  # Records that may wait for each pod. A record of spans is one partition's share of an export request.
  backlogPerPod:
    evaluator: 500
    judge: 500
