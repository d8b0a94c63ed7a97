# Prometheus alert rules. docs/operating.md says what to do about each.
# Every replica serves the whole system's gauges, so they are combined with max and never with sum.
groups:
  - name: retinue
    rules:
      - alert: RetinueProcessDown
        expr: up{job=~".*retinue.*"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} of {{ $labels.job }} does not answer scrapes.'

      - alert: RetinueServiceMissing
        # A service serves this gauge only while it runs and reaches Postgres.
        # Generated: expression
        expr: |
          absent(retinue_outbox_lag_seconds{service="access"})
          or absent(retinue_outbox_lag_seconds{service="agent-config"})
          or absent(retinue_outbox_lag_seconds{service="mcp-registry"})
          or absent(retinue_outbox_lag_seconds{service="run-scheduler"})
          or absent(retinue_outbox_lag_seconds{service="collab"})
          or absent(retinue_outbox_lag_seconds{service="repos"})
          or absent(retinue_outbox_lag_seconds{service="notifier"})
          or absent(retinue_outbox_lag_seconds{service="audit"})
        # End of expression
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'No replica of {{ $labels.service }} is running and reaching Postgres.'

      - alert: RetinueBusUnreachable
        # No request arrives then, so none is counted as failing.
        expr: absent(retinue_events_pending)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No service reaches NATS and its JetStream.

      - alert: RetinueRequestsFailing
        expr: |
          sum by (service) (rate(retinue_request_seconds_count{outcome=~"internal|unavailable"}[5m]))
            / sum by (service) (rate(retinue_request_seconds_count[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.service }} fails {{ $value | humanizePercentage }} of its requests.'

      - alert: RetinueDispatchStalled
        expr: max(retinue_queue_oldest_seconds{runtime="online"}) > 120 and sum(max by (status) (retinue_tasks_in_flight)) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Tasks wait for runtimes that are online, and none is running.

      - alert: RetinueQueueBacklog
        expr: max(retinue_queue_oldest_seconds{runtime="online"}) > 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'A task has waited {{ $value | humanizeDuration }} for a slot.'

      - alert: RetinueRuntimeOffline
        expr: max(retinue_queue_oldest_seconds{runtime="offline"}) > 1800
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'A task has waited {{ $value | humanizeDuration }}, and its runtime is offline.'

      - alert: RetinueTasksFailing
        expr: |
          sum(increase(retinue_tasks_ended_total{status="failed"}[30m])) / sum(increase(retinue_tasks_ended_total[30m])) > 0.5
          and sum(increase(retinue_tasks_ended_total[30m])) >= 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of recent tasks failed.'

      - alert: RetinueOutboxLagging
        expr: max by (service) (retinue_outbox_lag_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'An event of {{ $labels.service }} has waited {{ $value | humanizeDuration }} for JetStream.'

      - alert: RetinueEventsBacklog
        expr: max by (consumer) (retinue_events_pending) > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.consumer }} is {{ $value }} events behind.'

      - alert: RetinueEventsParked
        expr: max by (consumer) (retinue_events_parked) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.consumer }} has {{ $value }} parked events.'
