// Package runnertest holds the contract suites that Tranche's own connectors
// pass, crash injection for whole jobs, and in-memory targets to test against.
package runnertest
