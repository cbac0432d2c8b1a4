package main

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/tranche-dev/tranche/internal/tarfile"
)

const (
	// The user is a number because the kubelet cannot tell that a name is not root.
	user = "65532:65532"
	// The operator starts every runner image at this path.
	runnerName      = "tranche"
	versionVariable = "github.com/tranche-dev/tranche/runner/cli.version"
)

// imageSpec says what goes into an image. The same sources and toolchain give
// the same digest: nothing in it depends on the time or the directory.
type imageSpec struct {
	runner  string
	extra   map[string]string
	arch    string
	base    string
	version string
}

func (s imageSpec) build(ctx context.Context, scratch string) (v1.Image, error) {
	image, err := s.baseImage(ctx)
	if err != nil {
		return nil, fmt.Errorf("base image: %w", err)
	}
	if base, err := image.ConfigFile(); err != nil {
		return nil, fmt.Errorf("base image: %w", err)
	} else if base.Architecture != "" && base.Architecture != s.arch {
		return nil, fmt.Errorf("the base image is for %s, not %s; name one that is, or change --arch", base.Architecture, s.arch)
	}
	programs := map[string]string{runnerName: s.runner}
	maps.Copy(programs, s.extra)
	for _, program := range slices.Sorted(maps.Keys(programs)) {
		binary, err := s.compile(ctx, programs[program], filepath.Join(scratch, program))
		if err != nil {
			return nil, err
		}
		image, err = appendLayer(image, []tarfile.File{{Path: program, Mode: 0o755, Content: binary}})
		if err != nil {
			return nil, err
		}
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	config = config.DeepCopy()
	config.OS, config.Architecture = "linux", s.arch
	config.Config.User = user
	config.Config.Entrypoint, config.Config.Cmd = []string{"/" + runnerName}, nil
	return mutate.ConfigFile(image, config)
}

func (s imageSpec) baseImage(ctx context.Context) (v1.Image, error) {
	switch {
	case s.base == "":
		files, err := systemFiles(ctx)
		if err != nil {
			return nil, err
		}
		return appendLayer(empty.Image, files)
	case strings.HasSuffix(s.base, ".tar"):
		return tarball.ImageFromPath(s.base, nil)
	}
	reference, err := name.ParseReference(s.base)
	if err != nil {
		return nil, err
	}
	return remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: s.arch}))
}

func (s imageSpec) compile(ctx context.Context, pkg, output string) ([]byte, error) {
	ldflags := "-s -w -X " + versionVariable + "=" + s.version
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", ldflags, "-o", output, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+s.arch)
	if text, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build %s: %w\n%s", pkg, err, text)
	}
	binary, err := os.ReadFile(output)
	// For a library, go build writes an archive and reports success.
	if err == nil && !bytes.HasPrefix(binary, []byte(elf.ELFMAG)) {
		return nil, fmt.Errorf("%s is not a main package", pkg)
	}
	return binary, err
}
