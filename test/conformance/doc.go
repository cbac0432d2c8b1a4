// Package conformance runs seeded random jobs on Tranche and on Spring Batch and
// compares them. Its tests have the build tag conformance, and need Maven and a JDK.
package conformance
