// Package runner is Tranche's batch engine: jobs, flows, chunk steps and
// tasklets that can be killed at any instant and resumed without losing or
// repeating a record.
//
// A [Job] is a list of steps. A chunk step ([Chunk]) reads, processes and
// writes items a transaction at a time; a [Tasklet] does one thing until it is
// done. A [Ledger] remembers how far an instance of the job has come, and each
// step's checkpoint is committed together with its data in a [Store].
//
// Components implement one required method. The optional interfaces [Stream],
// [Transactional], [Rewindable], [Locator], [Meter] and [Weigher] add the rest.
package runner
