// Release packs the command line for each platform, and writes a krew manifest and the
// checksums of the release's files. It runs in the repository's root, for `make dist`.
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tranche-dev/tranche/internal/tarfile"
)

const checksums = "checksums.txt"

type release struct {
	// dir may hold other files of the release already.
	dir     string
	version string
	// url is where the files will be published.
	url string
}

type platform struct{ os, arch string }

func (p platform) program() string {
	if p.os == "windows" {
		return "tranche.exe"
	}
	return "tranche"
}

func (p platform) archive() string {
	if p.os == "windows" {
		return "tranche-windows-" + p.arch + ".zip"
	}
	return "tranche-" + p.os + "-" + p.arch + ".tar.gz"
}

func main() {
	var r release
	flag.StringVar(&r.dir, "dir", "dist", "the `directory` to write to")
	flag.StringVar(&r.version, "version", "dev", "what tranche version prints")
	flag.StringVar(&r.url, "url", "", "the `address` of the published directory; by default, the version's release on GitHub")
	flag.Parse()
	r.url = cmp.Or(r.url, homepage+"/releases/download/"+r.version)
	log.SetFlags(0)
	if err := r.write(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r release) write(ctx context.Context, names []string) error {
	platforms, err := parsePlatforms(names)
	if err != nil {
		return err
	}
	manual, err := readFiles(manualPaths...)
	if err != nil {
		return err
	}
	for _, p := range platforms {
		program, err := r.compile(ctx, p)
		if err != nil {
			return err
		}
		if err := pack(filepath.Join(r.dir, p.archive()), append([]tarfile.File{program}, manual...)); err != nil {
			return err
		}
	}
	if err := r.writeKrewManifest(platforms); err != nil {
		return err
	}
	return r.writeChecksums()
}

func parsePlatforms(names []string) (platforms []platform, _ error) {
	for _, name := range names {
		system, arch, _ := strings.Cut(name, "/")
		if system == "" || arch == "" {
			return nil, fmt.Errorf("%q is not a platform; write it as in linux/amd64", name)
		}
		platforms = append(platforms, platform{system, arch})
	}
	if platforms == nil {
		return nil, errors.New("name at least one platform, such as linux/amd64")
	}
	return platforms, nil
}

func (r release) compile(ctx context.Context, p platform) (tarfile.File, error) {
	output := filepath.Join(r.dir, p.program())
	defer os.Remove(output)
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", output,
		"-ldflags", "-s -w -X github.com/tranche-dev/tranche/runner/cli.version="+r.version, "./cmd/tranche")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	if text, err := cmd.CombinedOutput(); err != nil {
		return tarfile.File{}, fmt.Errorf("building for %s/%s: %w\n%s", p.os, p.arch, err, text)
	}
	content, err := os.ReadFile(output)
	return tarfile.File{Path: p.program(), Mode: 0o755, Content: content}, err
}

func (r release) sum(name string) (string, error) {
	content, err := os.Open(filepath.Join(r.dir, name))
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// writeChecksums lists every file in the form that sha256sum checks.
func (r release) writeChecksums() error {
	entries, err := os.ReadDir(r.dir)
	if err != nil {
		return err
	}
	var lines []byte
	for _, entry := range entries {
		if entry.Name() == checksums {
			continue
		}
		sum, err := r.sum(entry.Name())
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%s  %s\n", sum, entry.Name())
	}
	return os.WriteFile(filepath.Join(r.dir, checksums), lines, 0o644)
}
