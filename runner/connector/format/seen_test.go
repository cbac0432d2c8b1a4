package format

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheRecordKeepsWhatIsPresentAndTheLatestOfTheRest(t *testing.T) {
	var seen estate
	for run := range uint64(30) {
		for i := range uint64(1000) {
			seen.Seen = seenFile{name: run*1000 + i}.append(seen.Seen)
		}
		files, oldest := seen.files(), 0
		for files[oldest].name != 0 {
			oldest++
		}
		seen.keep(files, map[int]bool{oldest: true}, maxGone)
	}
	files := seen.files()
	assert.Len(t, files, maxGone+1)
	assert.Equal(t, []uint64{20_000, 29_999, 0}, []uint64{files[0].name, files[maxGone-1].name, files[maxGone].name})
}
