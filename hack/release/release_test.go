package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/internal/tarfile"
	"github.com/tranche-dev/tranche/internal/testenv"
)

// build releases a repository whose program does nothing, and returns the directory.
func build(t *testing.T, platforms ...string) (string, error) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"LICENSE", "README.md", "CHANGELOG.md", "docs/tutorial.md", "config/a", "charts/a", "examples/a_test.go", "dist/install.yaml"} {
		testenv.WriteFile(t, name, name)
	}
	require.NoError(t, os.Symlink("../config", "charts/files"))
	testenv.WriteFile(t, "go.mod", "module example.com/mine\n\ngo 1.26\n")
	testenv.WriteFile(t, "cmd/tranche/main.go", "package main\n\nfunc main() {}\n")
	dir, err := filepath.Abs("dist")
	require.NoError(t, err)
	return dir, release{dir: dir, version: "v1.2.3", url: "https://example.com/v1/"}.write(t.Context(), platforms)
}

func shell(t *testing.T, dir, script string) string {
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestAReleaseIsWholeAndRepeatable(t *testing.T) {
	host := platform{runtime.GOOS, runtime.GOARCH}
	dir, err := build(t, host.os+"/"+host.arch)
	require.NoError(t, err)
	assert.Equal(t, "install.yaml: OK\n"+host.archive()+": OK\ntranche.yaml: OK\n", shell(t, dir, "sha256sum --check checksums.txt"))
	assert.Equal(t, "docs/tutorial.md", shell(t, t.TempDir(),
		"tar -xzf "+filepath.Join(dir, host.archive())+"; cd tranche; ./tranche; test ! -L charts/files; test -f charts/files/a; test ! -e examples/a_test.go; cat docs/tutorial.md"))

	var plugin struct {
		Spec struct {
			Version   string
			Platforms []struct{ URI, SHA256, Bin string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(testenv.ReadFile(t, filepath.Join(dir, krewManifest))), &plugin))
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(testenv.ReadFile(t, filepath.Join(dir, host.archive())))))
	assert.Equal(t, "v1.2.3", plugin.Spec.Version)
	assert.Equal(t, []struct{ URI, SHA256, Bin string }{{"https://example.com/v1/" + host.archive(), sum, "tranche"}}, plugin.Spec.Platforms)

	again, err := build(t, host.os+"/"+host.arch)
	require.NoError(t, err)
	assert.Equal(t, testenv.ReadFile(t, filepath.Join(dir, checksums)), testenv.ReadFile(t, filepath.Join(again, checksums)))
}

func TestWindowsGetsAZip(t *testing.T) {
	dir, windows := t.TempDir(), platform{"windows", "amd64"}
	require.NoError(t, pack(filepath.Join(dir, windows.archive()), []tarfile.File{{Path: windows.program(), Mode: 0o755, Content: []byte("MZ")}}))
	assert.Equal(t, "MZ", shell(t, dir, "unzip -p tranche-windows-amd64.zip tranche/tranche.exe"))
}

func TestAWrongPlatformIsNamed(t *testing.T) {
	for name, want := range map[string]string{"linux": `"linux" is not a platform`, "linux/z80": "building for linux/z80"} {
		dir, err := build(t, name)
		assert.ErrorContains(t, err, want)
		_, err = os.Stat(filepath.Join(dir, checksums))
		assert.ErrorIs(t, err, os.ErrNotExist)
	}
}

func TestKrewGetsASemanticVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "v1.2.3", "1.2.3": "v1.2.3", "v1.2.3-4-g0a1b2c3": "v1.2.3-4-g0a1b2c3", "0123456-dirty": "v0.0.0+0123456-dirty", "night/2": "v0.0.0+night-2",
	} {
		assert.Equal(t, want, krewVersion(version))
	}
}
