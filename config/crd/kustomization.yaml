apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/tranche.dev_batchjobs.yaml
  - bases/tranche.dev_batchjobruns.yaml
  - bases/tranche.dev_batchledgers.yaml
