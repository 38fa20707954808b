apiVersion: 1

providers:
  - name: spanjudge
    folder: spanjudge
    options:
      path: /etc/grafana/dashboards/spanjudge
