// Command profiled is tranche with a CPU profile of each run, which it leaves beside itself. `make profile` merges them.
package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"

	"github.com/tranche-dev/tranche/internal/command"
)

func main() {
	profile, err := os.CreateTemp(filepath.Dir(os.Args[0]), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(profile)
	}
	if err != nil {
		log.Fatal(err)
	}
	code := command.Main("", nil)
	pprof.StopCPUProfile()
	os.Exit(int(code))
}
