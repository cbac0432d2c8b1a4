package storage

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"github.com/tranche-dev/tranche/runner"
)

const otherBytes = "its bytes are not those that were written"

// Placed gives new output its area. Visits share one, so that the last clears
// up after abandoned ones.
func (s Staged) Placed(claim runner.Claim) Staged {
	if s.Area == "" {
		key := claim.Key
		s.Visit, key.Visit = key.Visit, 0
		s.Area = hiddenPrefix + digestOf(key.Hash()+filepath.Base(s.Target))
	}
	return s
}

func (s Staged) checkArea() error {
	if !strings.HasPrefix(s.Area, hiddenPrefix) || s.Area != filepath.Base(s.Area) {
		return fmt.Errorf("the checkpoint of %s names no staging directory", s.Target)
	}
	return nil
}

// prefixOf starts the name of each file that an attempt makes in the area.
func (s Staged) prefixOf(claim runner.Claim) string {
	return fmt.Sprintf("%d-%d-%s-", s.Visit, claim.Attempt.Number, claim.Attempt.Holder)
}

// outdates reports whether a file in the area is discarded with this output. In
// case the caller is a superseded attempt that woke up late, it keeps the files of later
// visits, and of later attempts at unfinished output.
func (s Staged) outdates(ctx context.Context, name string) bool {
	var visit int
	var attempt int64
	if _, foreign := fmt.Sscanf(name, "%d-%d-", &visit, &attempt); foreign != nil || visit > s.Visit {
		return false
	}
	own := runner.ClaimFrom(ctx).Attempt.Number
	return visit < s.Visit || s.Sealed || own == 0 || attempt <= own
}

func (s Staged) damaged(how string) error {
	return runner.WithReason(runner.ReasonCheckpointLost, fmt.Errorf(
		"the unfinished output for %s, kept in %s, is damaged: %s; put it back, or set restartFrom to this step to write the file anew",
		s.Target, filepath.Join(filepath.Dir(s.Target), s.Area), how))
}

// check fails unless content, which has that size, is exactly the staged output.
func (s Staged) check(ctx context.Context, content io.Reader, size int64) error {
	if size != s.Length() {
		return s.damaged(otherBytes)
	}
	crc := crc32.New(castagnoli)
	err := copyBytes(ctx, crc, content, size)
	if err == nil && crc.Sum32() != s.CRC {
		return s.damaged(otherBytes)
	}
	return err
}

// joined reads the committed bytes of each piece in turn, and checks the whole.
func (s Staged) joined(ctx context.Context, pieces []Segment, open func(name string) (io.ReadCloser, error)) io.ReadCloser {
	return piped(func(to io.Writer) error {
		crc := crc32.New(castagnoli)
		err := copySegments(ctx, io.MultiWriter(crc, to), pieces, open)
		if err == nil && crc.Sum32() != s.CRC {
			return s.damaged(otherBytes)
		}
		return err
	})
}

func copySegments(ctx context.Context, to io.Writer, segments []Segment, open func(name string) (io.ReadCloser, error)) error {
	for _, segment := range segments {
		from, err := open(segment.Name)
		if err != nil {
			return err
		}
		if err := errors.Join(copyBytes(ctx, to, from, segment.Length), from.Close()); err != nil {
			return err
		}
	}
	return nil
}

// piped returns what write gives, and then its error. Closing waits for write to end.
func piped(write func(io.Writer) error) io.ReadCloser {
	from, to := io.Pipe()
	p := &pipe{from, make(chan struct{})}
	go func() {
		defer close(p.ended)
		to.CloseWithError(write(to))
	}()
	return p
}

type pipe struct {
	*io.PipeReader
	ended chan struct{}
}

func (p *pipe) Close() error {
	err := p.PipeReader.Close()
	<-p.ended
	return err
}
