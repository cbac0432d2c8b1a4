apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: platform}
spec: {url: REPOSITORY, ref: {branch: main}, interval: 2s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: tranche}
spec:
  sourceRef: {kind: GitRepository, name: platform}
  path: tranche
  prune: true
  wait: true
  timeout: 10m
  interval: 20s
  retryInterval: 3s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: jobs}
spec:
  sourceRef: {kind: GitRepository, name: platform}
  path: apps/jobs
  dependsOn: [{name: tranche}]
  targetNamespace: default
  prune: true
  wait: true
  timeout: 10m
  interval: 10s
  retryInterval: 3s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: runs}
spec:
  sourceRef: {kind: GitRepository, name: platform}
  path: apps/runs
  dependsOn: [{name: jobs}]
  targetNamespace: default
  prune: true
  wait: true
  timeout: 10m
  interval: 10s
  retryInterval: 3s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop}
spec:
  sourceRef: {kind: GitRepository, name: platform}
  path: apps/shop
  dependsOn: [{name: runs}]
  targetNamespace: default
  prune: true
  wait: true
  timeout: 10m
  interval: 10s
  retryInterval: 3s
