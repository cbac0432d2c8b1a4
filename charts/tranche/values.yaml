# One image holds the operator and the runner. No registry answers to this name:
# load the image that `make image` writes, or name your own.
image:
  repository: localhost/tranche
  tag: dev
imagePullSecrets: []

# The namespaces to serve, which must exist. With none it serves all.
namespaces: []

# One replica works at a time; others stand by.
replicas: 1
logLevel: info
# More variables for the operator. It hands those for tracing on to every run.
env: []
resources:
  requests: {cpu: 50m, memory: 128Mi}
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# The CRDs are upgraded with the chart and outlive it. Of several releases, one installs them.
installCRDs: true

# The web view for a team. It has no rights: an authenticating proxy in front of it passes on each caller's own token.
ui:
  enabled: false
  # The host names under which people reach the proxy. It answers to no other.
  hosts: []
  # Where to look for the jobs of people who may not list namespaces. By default those that the operator serves.
  namespaces: []
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}

# A PodMonitor and alert rules, for the Prometheus operator.
prometheus:
  enabled: false
  labels: {}
