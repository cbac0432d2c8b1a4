# These add to Kubernetes' own view, edit and admin roles. Whoever has edit can
# already create pods, which is what writing a BatchJob amounts to.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [tranche.dev]
    resources: [batchjobs, batchjobruns, batchledgers]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [tranche.dev]
    resources: [batchjobs, batchjobruns]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [tranche.dev]
    resources: [batchledgers]
    verbs: [get, list, watch, delete]
---
# This one is bound by hand. A run cannot choose its image, volumes or ServiceAccount.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: launch
rules:
  - apiGroups: [tranche.dev]
    resources: [batchjobs]
    verbs: [get, list, watch]
  - apiGroups: [tranche.dev]
    resources: [batchjobruns]
    verbs: [get, list, watch, create]
