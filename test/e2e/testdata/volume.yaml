apiVersion: v1
kind: PersistentVolume
metadata:
  name: "%[1]s"
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  claimRef: {namespace: "%[1]s", name: "%[2]s"}
  hostPath: {path: "%[3]s"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "%[2]s"
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  storageClassName: ""
  volumeName: "%[1]s"
