{{- define "tranche.labels" -}}
app.kubernetes.io/name: tranche
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* A binding of the operator's account. It takes the root, a kind, a role's kind and name, and a namespace. */}}
{{- define "tranche.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: {{ .root.Release.Name }}-{{ .role }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "tranche.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .roleKind }}, name: {{ .root.Release.Name }}-{{ .role }} }
subjects:
  - {kind: ServiceAccount, name: {{ .root.Release.Name }}-operator, namespace: {{ .root.Release.Namespace | quote }} }
{{- end }}
