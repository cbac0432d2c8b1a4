apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tranche-system
namePrefix: tranche-
labels:
  - pairs:
      app.kubernetes.io/name: tranche
resources:
  - ../crd
  - ../rbac
  - ../manager
