// Command tranche runs and checks BatchJobs, and is the entry point of runner pods.
package main

import "github.com/tranche-dev/tranche/runner/cli"

func main() { cli.Main() }
