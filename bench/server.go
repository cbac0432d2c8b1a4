package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// server is a name that hack/servers/run knows.
type server string

const (
	postgresServer server = "postgres"
	mariaDBServer  server = "mariadb"
)

// cpu is the processor time that the server and its children have taken so far.
// It is zero unless hack/servers/run started the server, on Linux.
func (s server) cpu() time.Duration {
	pid, err := os.ReadFile(filepath.Join(os.Getenv("TRANCHE_TEST_SERVERS"), string(s), "pid"))
	if err != nil {
		return 0
	}
	return familyCPU(strings.TrimSpace(string(pid)))
}

func familyCPU(pid string) time.Duration {
	for {
		before, total := readProcess(pid), time.Duration(0)
		entries, _ := os.ReadDir("/proc") // Without it, the time is unknown.
		for _, entry := range entries {
			if p := readProcess(entry.Name()); entry.Name() == pid || p.parent == pid {
				total += p.own + p.ofEndedChildren
			}
		}
		// A child that ended meanwhile may have been counted twice, or not at all.
		if readProcess(pid).ofEndedChildren == before.ofEndedChildren {
			return total
		}
	}
}

type process struct {
	parent               string
	own, ofEndedChildren time.Duration
}

// readProcess returns nothing for one that is gone. proc(5) numbers the fields.
func readProcess(pid string) process {
	stat, _ := os.ReadFile(filepath.Join("/proc", pid, "stat"))
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(afterName) == 0 {
		return process{}
	}
	field := func(number int) string { return afterName[number-3] }
	ticks := func(number int) time.Duration {
		n, _ := strconv.Atoi(field(number))
		return time.Duration(n) * 10 * time.Millisecond
	}
	return process{field(4), ticks(14) + ticks(15), ticks(16) + ticks(17)}
}
