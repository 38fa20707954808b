# Has Grafana evaluate the alerts in place of Prometheus:
# docker compose -f deploy/compose.yaml -f deploy/compose.grafana-alerts.yaml up --build
services:
  prometheus:
    volumes:
      - /dev/null:/etc/prometheus/rules.yml:ro

  grafana:
    environment:
      PAGE_WEBHOOK: ${PAGE_WEBHOOK:?the address that Grafana posts pages to}
      TICKET_WEBHOOK: ${TICKET_WEBHOOK:?the address that Grafana posts tickets to}
    volumes:
      - ./grafana/alerting:/etc/grafana/provisioning/alerting:ro
