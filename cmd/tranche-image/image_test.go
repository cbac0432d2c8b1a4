package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// enterModule moves to a new module that has a program and a library.
func enterModule(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("lib", 0o755))
	for path, text := range map[string]string{
		"go.mod":     "module example.com/mine\n\ngo 1.26\n",
		"main.go":    "package main\n\nfunc main() {}\n",
		"lib/lib.go": "package lib\n",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func execute(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	cmd := newCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	return strings.TrimSpace(out.String()), err
}

func buildTar(t *testing.T, args ...string) string {
	path := filepath.Join(t.TempDir(), "image.tar")
	_, err := execute(t, append(args, "--tag", "localhost/mine:v1", "--output", path, ".")...)
	require.NoError(t, err)
	return path
}

func filesOf(t *testing.T, image v1.Image) map[string][]byte {
	flat := mutate.Extract(image)
	defer flat.Close()
	files := map[string][]byte{}
	for archive := tar.NewReader(flat); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		files[header.Name], err = io.ReadAll(archive)
		require.NoError(t, err)
	}
}

func TestImageHoldsAStaticRunnerAndWhatItNeeds(t *testing.T) {
	enterModule(t)
	image, err := tarball.ImageFromPath(buildTar(t, "--add", "operator=."), nil)
	require.NoError(t, err)

	config, err := image.ConfigFile()
	require.NoError(t, err)
	assert.Equal(t, "65532:65532", config.Config.User)
	assert.Equal(t, []string{"/tranche"}, config.Config.Entrypoint)

	files := filesOf(t, image)
	assert.Contains(t, files, "operator")
	binary, err := elf.NewFile(bytes.NewReader(files["tranche"]))
	require.NoError(t, err)
	assert.Nil(t, binary.Section(".interp"), "needs a dynamic loader")
	assert.Nil(t, binary.Section(".symtab"), "is not stripped")
	assert.True(t, x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"]))
	_, err = time.LoadLocationFromTZData("Europe/Berlin", files["usr/share/zoneinfo/Europe/Berlin"])
	assert.NoError(t, err)
}

func TestSameSourceInAnotherDirectoryGivesTheSameBytes(t *testing.T) {
	var images [2][]byte
	for i := range images {
		enterModule(t)
		var err error
		images[i], err = os.ReadFile(buildTar(t))
		require.NoError(t, err)
	}
	assert.True(t, bytes.Equal(images[0], images[1]))
}

func TestPushPrintsADigestAndKeepsTheBase(t *testing.T) {
	enterModule(t)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/mine"

	base, err := execute(t, "--base", buildTar(t, "--add", "tool=."), "--tag", repository+":base", "--push", ".")
	require.NoError(t, err)
	printed, err := execute(t, "--base", base, "--tag", repository+":v1", "--push", ".")
	require.NoError(t, err)

	digest, err := name.NewDigest(printed)
	require.NoError(t, err)
	image, err := remote.Image(digest)
	require.NoError(t, err)
	assert.Contains(t, filesOf(t, image), "tool")
}

func TestSeveralArchitecturesGoUnderOneName(t *testing.T) {
	enterModule(t)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	printed, err := execute(t, "--arch", "amd64,arm64", "--tag", server.Listener.Addr().String()+"/mine:v1", "--push", ".")
	require.NoError(t, err)
	digest, err := name.NewDigest(printed)
	require.NoError(t, err)
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		image, err := remote.Image(digest, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		require.NoError(t, err)
		binary, err := elf.NewFile(bytes.NewReader(filesOf(t, image)["tranche"]))
		require.NoError(t, err)
		assert.Equal(t, machine, binary.Machine)
	}

	archive, dir := buildTar(t, "--arch", "amd64,arm64"), t.TempDir()
	require.NoError(t, exec.CommandContext(t.Context(), "tar", "-C", dir, "-xf", archive).Run())
	index, err := layout.ImageIndexFromPath(dir)
	require.NoError(t, err)
	require.NoError(t, validate.Index(index))
	listed, err := index.IndexManifest()
	require.NoError(t, err)
	require.Len(t, listed.Manifests, 1)
	assert.Equal(t, digest.DigestStr(), listed.Manifests[0].Digest.String())
	assert.Equal(t, "localhost/mine:v1", listed.Manifests[0].Annotations["io.containerd.image.name"])

	// Docker's format has the first.
	_, err = execute(t, "--base", archive, "--arch", "arm64", "--tag", "mine", "--output", "x.tar", ".")
	assert.ErrorContains(t, err, "the base image is for amd64, not arm64")
}

func TestTheNameIsWhatAKubeletAsksFor(t *testing.T) {
	for given, want := range map[string]string{
		"mine": "docker.io/library/mine:latest", "team/mine:v1": "docker.io/team/mine:v1",
		"localhost/mine:v1": "localhost/mine:v1", "example.com:5000/mine:v1": "example.com:5000/mine:v1",
	} {
		tag, err := name.NewTag(given)
		require.NoError(t, err)
		assert.Equal(t, want, containerdName(tag))
	}
}

func TestMistakesAreNamed(t *testing.T) {
	enterModule(t)
	for want, args := range map[string][]string{
		"./lib is not a main package": {"--tag", "mine", "--output", "x.tar", "./lib"},
		"go build ./absent":           {"--tag", "mine", "--output", "x.tar", "./absent"},
		"--tag":                       {"--tag", "Not A Name", "--output", "x.tar", "."},
		"[output push]":               {"--tag", "mine", "."},
	} {
		_, err := execute(t, args...)
		assert.ErrorContains(t, err, want)
	}
	assert.NoFileExists(t, "x.tar")
}
