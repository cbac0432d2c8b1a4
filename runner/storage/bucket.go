package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner"
)

// Objects is the little that a [Bucket] needs of a service. A missing object is
// [fs.ErrNotExist], and an error that may pass is [runner.Transient].
type Objects interface {
	// List calls found for each object whose key starts with prefix. Unless deep
	// is set, it may leave out those with a further slash.
	List(ctx context.Context, prefix string, deep bool, found func(File)) error
	// Stat describes an object exactly as List does.
	Stat(ctx context.Context, key string) (File, error)
	// Get reads the version that Stat described, from an offset up to at least an end, or returns [ErrReplaced].
	Get(ctx context.Context, object File, offset, end int64) (io.ReadCloser, error)
	// Put stores an object once content has ended without an error, and else nothing.
	Put(ctx context.Context, key string, content io.Reader) error
	Delete(ctx context.Context, key string) error
}

// ErrReplaced says that an object is no longer the one that was opened. A reader
// that opens it again finds out whether it can go on.
var ErrReplaced = runner.Transient(errors.New("it was replaced while it was read"))

// Bucket is the [Backend] for object storage. Names are relative to its prefix.
type Bucket struct {
	objects      Objects
	root, prefix string
}

// NewBucket returns the objects below a prefix. Root, such as s3://inbox, is for messages.
func NewBucket(objects Objects, root, prefix string) *Bucket {
	prefix = cleanKey(prefix)
	if prefix != "" {
		prefix += "/"
	}
	return &Bucket{objects, root, prefix}
}

func cleanKey(name string) string { return path.Clean("/" + name)[1:] }

func (b *Bucket) key(name string) string     { return b.prefix + cleanKey(name) }
func (b *Bucket) address(name string) string { return b.root + "/" + b.key(name) }

// Resolve implements [Backend].
func (b *Bucket) Resolve(p Path) (string, error) {
	name := p.String()
	switch {
	case name == "":
		return "", errors.New("the path is empty")
	case slices.Contains(strings.Split(name, "/"), ".."):
		return "", fmt.Errorf("the path %q cannot hold .. on a connection", name)
	case strings.Contains(name, "://"):
		return "", fmt.Errorf("the path %q is a URL; give only the part after the connection's address", name)
	case p.IsDirectory():
		return cleanKey(name) + "/", nil
	}
	return cleanKey(name), nil
}

// Glob implements [Backend].
func (b *Bucket) Glob(ctx context.Context, p Path) ([]File, error) {
	return globKeys(ctx, b, p, func(pattern string) ([]File, error) { return b.match(ctx, pattern) })
}

// globKeys looks at a path that is one file, and has a pattern matched.
func globKeys(ctx context.Context, in Backend, p Path, match func(pattern string) ([]File, error)) ([]File, error) {
	name, err := in.Resolve(p)
	switch {
	case err != nil:
		return nil, err
	case p.IsDirectory():
		return nil, fmt.Errorf("%s is not a file; for the files in a directory write %[1]s*", name)
	case !p.IsPattern():
		file, err := in.Look(ctx, name)
		if err != nil {
			return nil, unlessMissing(err)
		}
		return []File{file}, nil
	}
	pattern, err := p.glob()
	if err != nil {
		return nil, err
	}
	return match(cleanKey(pattern))
}

func (b *Bucket) match(ctx context.Context, pattern string) (files []File, err error) {
	fixed := pattern[:max(strings.IndexAny(pattern, `*?[\`), 0)]
	elements := strings.Split(pattern, "/")
	err = b.objects.List(ctx, b.prefix+fixed, strings.Contains(pattern[len(fixed):], "/"), func(file File) {
		file.Name = strings.TrimPrefix(file.Name, b.prefix)
		// A key that ends with a slash stands for a directory.
		if file.Name == cleanKey(file.Name) && file.Name != "" && slices.EqualFunc(elements, strings.Split(file.Name, "/"), matchesElement) {
			files = append(files, file)
		}
	})
	slices.SortFunc(files, func(a, b File) int { return slices.Compare(strings.Split(a.Name, "/"), strings.Split(b.Name, "/")) })
	return files, cannot("list", b.address(fixed), err)
}

// Look implements [Backend].
func (b *Bucket) Look(ctx context.Context, name string) (File, error) {
	file, err := b.objects.Stat(ctx, b.key(name))
	if err != nil {
		return File{}, cannot("read", b.address(name), err)
	}
	file.Name = name
	return file, nil
}

// Open implements [Backend].
func (b *Bucket) Open(ctx context.Context, name string) (Content, File, error) {
	file, err := b.Look(ctx, name)
	if err != nil {
		return nil, file, err
	}
	return b.download(ctx, file), file, nil
}

func (b *Bucket) download(ctx context.Context, file File) *download {
	address := b.address(file.Name)
	file.Name = b.key(file.Name)
	return &download{address: address, end: file.Size, from: func(offset, end int64) (io.ReadCloser, error) {
		return b.objects.Get(ctx, file, offset, end)
	}}
}

// Put implements [Backend].
func (b *Bucket) Put(ctx context.Context, name string, write func(io.Writer) error) error {
	content := piped(write)
	defer func() { _ = content.Close() }()
	return b.put(ctx, name, content)
}

func (b *Bucket) put(ctx context.Context, name string, content io.Reader) error {
	if err := checkFileName(name); err != nil {
		return err
	}
	return cannot("write", b.address(name), b.objects.Put(ctx, b.key(name), content))
}

func checkFileName(name string) error {
	if Literal(name).IsDirectory() || cleanKey(name) == "" {
		return fmt.Errorf("cannot write %s: it is a directory; add a file name", name)
	}
	return nil
}

// Remove implements [Backend].
func (b *Bucket) Remove(ctx context.Context, name string) error {
	return cannot("delete", b.address(name), unlessMissing(b.objects.Delete(ctx, b.key(name))))
}

// download reads an object. Servers drop a connection that a slow step leaves
// idle, so one that breaks after it has delivered some bytes is opened again.
type download struct {
	address string
	from    func(offset, end int64) (io.ReadCloser, error)
	body    io.ReadCloser
	// began is the offset at which body starts.
	began, offset, end int64
}

func (d *download) Read(into []byte) (n int, err error) {
	for n == 0 && len(into) > 0 {
		if d.offset == d.end {
			return 0, io.EOF
		}
		if d.body == nil {
			d.body, err = d.from(d.offset, d.end)
			if errors.Is(err, fs.ErrNotExist) {
				return 0, cannot("read", d.address, ErrReplaced)
			} else if err != nil {
				return 0, cannot("read", d.address, err)
			}
			d.began = d.offset
		}
		n, err = d.body.Read(into)
		d.offset += int64(n)
		if d.offset > d.end {
			return 0, fmt.Errorf("cannot read %s: the server sends more than its %d bytes; store it without a Content-Encoding", d.address, d.end)
		}
		if errors.Is(err, ErrChanging) {
			return 0, err
		} else if err != nil {
			_ = d.Close()
			if d.offset == d.began {
				return 0, runner.Transient(errors.New("cannot read " + d.address + ": " + err.Error())) // Unwrapped, or an EOF would pass for the end.
			}
		}
	}
	return n, nil
}

func (d *download) ReadAt(into []byte, offset int64) (int, error) {
	if offset >= d.end {
		return 0, io.EOF
	}
	part := download{address: d.address, from: d.from, offset: offset, end: min(offset+int64(len(into)), d.end)}
	defer func() { _ = part.Close() }()
	n, err := io.ReadFull(&part, into)
	if err == io.ErrUnexpectedEOF { // ReadFull's own, at the object's end.
		err = io.EOF
	}
	return n, err
}

func (d *download) Close() error {
	body := d.body
	d.body = nil
	if body == nil {
		return nil
	}
	return body.Close()
}

// CheckFolder implements [Backend]. A bucket has no directories, so only the
// bucket itself can be missing, which a listing tells and a look at a key may not.
func (b *Bucket) CheckFolder(ctx context.Context, p Path) error {
	if dir, ok := b.objects.(directory); ok {
		return dir.volumes.checkDirectory(dir.name(b.key(p.undated())))
	}
	err := b.objects.List(ctx, b.key(path.Join(p.Folder(), hiddenPrefix+"none")), false, func(File) {})
	return cannot("list", b.address(p.Folder()), err)
}
