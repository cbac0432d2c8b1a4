apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tranche-operator
  namespace: tranche-system
  labels:
    app.kubernetes.io/name: tranche
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tranche-operator}
subjects:
  - {kind: ServiceAccount, name: tranche-operator} # of whichever namespace this is put in
