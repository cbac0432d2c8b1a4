apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tranche-system
resources:
  - monitor.yaml
  - rules.yaml
