package storage

import (
	"context"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/tranche-dev/tranche/internal/scratch"
)

// scratchObjects keeps objects one after the other in a scratch file, whose space is freed with the last of them.
type scratchObjects struct {
	mu    sync.RWMutex
	file  scratch.File
	spans map[string]span
}

type span struct{ offset, size int64 }

func (s *scratchObjects) List(_ context.Context, prefix string, _ bool, found func(File)) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for key, at := range s.spans {
		if strings.HasPrefix(key, prefix) {
			found(File{Name: key, Size: at.size})
		}
	}
	return nil
}

func (s *scratchObjects) find(key string) (span, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if at, found := s.spans[key]; found {
		return at, nil
	}
	return span{}, fs.ErrNotExist
}

func (s *scratchObjects) Stat(_ context.Context, key string) (File, error) {
	at, err := s.find(key)
	return File{Name: key, Size: at.size}, err
}

func (s *scratchObjects) Get(_ context.Context, object File, offset, _ int64) (io.ReadCloser, error) {
	at, err := s.find(object.Name)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(s, at.offset+offset, at.size-offset)), nil
}

func (s *scratchObjects) ReadAt(into []byte, offset int64) (int, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.file.ReadAt(into, offset)
}

func (s *scratchObjects) Put(_ context.Context, key string, content io.Reader) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	offset := s.file.Size()
	size, err := io.Copy(&s.file, content)
	if err != nil {
		return err
	}
	if s.spans == nil {
		s.spans = map[string]span{}
	}
	s.spans[key] = span{offset, size}
	return nil
}

func (s *scratchObjects) Delete(_ context.Context, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.spans, key); len(s.spans) == 0 {
		s.file.Close()
	}
	return nil
}

func (s *scratchObjects) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file.Close()
	s.spans = nil
}
