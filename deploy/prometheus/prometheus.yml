global:
  scrape_interval: 10s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: spanjudge
    static_configs:
      - targets: ["spanjudge:4319"]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
