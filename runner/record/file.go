package record

import "context"

// File describes the file whose header or footer is being written.
type File struct {
	// Number starts at 1, and grows each time a writer rolls to a new file.
	Number int64
	Items  int64
}

type fileKey struct{}

// WithFile returns a context in which expressions see the file as step.file.
func WithFile(ctx context.Context, file File) context.Context {
	return context.WithValue(ctx, fileKey{}, file)
}

// FileFrom returns the file that ctx describes, if it describes one.
func FileFrom(ctx context.Context) (File, bool) {
	file, ok := ctx.Value(fileKey{}).(File)
	return file, ok
}
