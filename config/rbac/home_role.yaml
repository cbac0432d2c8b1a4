# In its own namespace the operator holds a lease, and reads its own image.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: home
  namespace: system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
