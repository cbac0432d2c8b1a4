// Package options holds each connector's options, written once for the CRD and
// for the connector. It imports nothing from Kubernetes.
//
// Validation finds what to check by type: every [Expression], [Template] and
// [Path], and every field named Connection. A writer's expressions see the item
// unless tagged scope:"step". Changing a field tagged pin:"" under a half-done
// step is refused, as is changing a [Path].
//
// +kubebuilder:object:generate=true
package options
