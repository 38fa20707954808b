apiVersion: 1

datasources:
  - name: Prometheus (spanjudge)
    # The alert rules name this uid.
    uid: spanjudge-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    jsonData:
      timeInterval: 10s
      exemplarTraceIdDestinations:
        - name: turn_id
          url: ${SPANJUDGE_PUBLIC_URL}/turns/$${__value.raw}
          urlDisplayLabel: Open the failing turn
