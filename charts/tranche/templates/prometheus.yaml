{{- if .Values.prometheus.enabled }}
{{- range $file := list "monitor" "rules" }}
{{- $object := $.Files.Get (printf "files/prometheus/%s.yaml" $file) | fromYaml }}
{{- $labels := merge (include "tranche.labels" $ | fromYaml) $.Values.prometheus.labels }}
---
{{ set $object "metadata" (dict "name" $.Release.Name "namespace" $.Release.Namespace "labels" $labels) | toYaml }}
{{- end }}
{{- end }}
