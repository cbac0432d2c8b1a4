package command

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// A step makes garbage fast and keeps little, so at Go's default pace the
// collector would run all the time. The heap may instead grow fivefold, up to
// heapRoom. Beyond that it doubles, as by default, but for the steadyHeap that every process holds.
const (
	heapGrowthPercent = 400
	heapRoom          = 32 << 20
	steadyHeap        = 8 << 20
	// keptRoom is how much of a larger heap stays in use once it has been needed, as for the merge after a sort.
	keptRoom = 48 << 20
)

// paceCollector leaves the collector alone if the user has set its pace.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		limitHeap(heapRoom)
		debug.SetGCPercent(heapGrowthPercent)
	}
}

// limitHeap sets the memory limit, now and after every collection.
func limitHeap(room uint64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	live, besidesHeap := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	for _, heap := range samples[2:] {
		besidesHeap -= heap.Value.Uint64()
	}
	room = max(room+steadyHeap, 2*live) - steadyHeap
	debug.SetMemoryLimit(int64(besidesHeap + room))
	runtime.AddCleanup(new(*byte), limitHeap, min(room, keptRoom))
}
