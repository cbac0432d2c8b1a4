// Package storage opens, stages and publishes files. It knows bytes and
// durability, and nothing of formats.
package storage
