---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - pods
  - resourcequotas
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - create
  - delete
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - list
  - patch
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  - roles
  verbs:
  - create
  - delete
  - list
  - watch
- apiGroups:
  - tranche.dev
  resources:
  - batchjobruns
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - tranche.dev
  resources:
  - batchjobruns/finalizers
  - batchjobruns/status
  - batchjobs/status
  verbs:
  - update
- apiGroups:
  - tranche.dev
  resources:
  - batchjobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - tranche.dev
  resources:
  - batchledgers
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - tranche.dev
  resources:
  - batchledgers/status
  verbs:
  - patch
