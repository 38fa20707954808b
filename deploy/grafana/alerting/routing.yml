# The grouping of alertmanager.yml, for Grafana's own alerts. It REPLACES the notification policies of organisation 1:
# if you have some, leave this file out and add these routes to them.
apiVersion: 1

contactPoints:
  - orgId: 1
    name: page
    receivers:
      - uid: spanjudge-page
        type: webhook
        settings:
          url: $PAGE_WEBHOOK
  - orgId: 1
    name: ticket
    receivers:
      - uid: spanjudge-ticket
        type: webhook
        settings:
          url: $TICKET_WEBHOOK

policies:
  - orgId: 1
    receiver: ticket
    group_by: [alertname, environment]
    group_wait: 15s
    group_interval: 5m
    repeat_interval: 24h
    routes:
      - matchers: ['alertname =~ "SpanjudgeBelowObjective|SpanjudgePassRateFell"']
        receiver: page
        group_by: [environment]
        repeat_interval: 4h
      - matchers: ['severity = "page"']
        receiver: page
        repeat_interval: 4h
