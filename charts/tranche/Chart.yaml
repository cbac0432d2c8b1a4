apiVersion: v2
name: tranche
description: An operator for batch jobs in which every record lands exactly once
type: application
version: 0.1.0
kubeVersion: ">=1.31.0-0"
home: https://github.com/tranche-dev/tranche
