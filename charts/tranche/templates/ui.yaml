{{- if .Values.ui.enabled }}
{{- if not .Values.ui.hosts }}{{ fail "ui.hosts must name the host under which people reach the web view" }}{{ end }}
{{- $selector := merge (dict "app.kubernetes.io/component" "ui") (include "tranche.labels" . | fromYaml) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tranche.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.ui.replicas }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge dict $selector .Values.podLabels | toJson }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      # It gets the API server's certificate, and no token of its own.
      automountServiceAccountToken: false
      volumes:
        - {name: ca, configMap: {name: kube-root-ca.crt}}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ui
          image: {{ printf "%s:%v" .Values.image.repository .Values.image.tag | quote }}
          args:
            - ui
            - --listen=:8080
            - {{ join "," .Values.ui.hosts | printf "--team=%s" | quote }}
            {{- with .Values.ui.namespaces | default .Values.namespaces }}
            - {{ join "," . | printf "--namespaces=%s" | quote }}
            {{- end }}
          volumeMounts:
            - {name: ca, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.ui.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tranche.labels" . | nindent 4 }}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- end }}
