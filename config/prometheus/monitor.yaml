apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tranche
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tranche, app.kubernetes.io/component: operator}
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    # A series' namespace is that of its BatchJob, not the operator's.
    - {port: metrics, honorLabels: true}
