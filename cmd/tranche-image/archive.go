package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/tranche-dev/tranche/internal/tarfile"
)

// indexOf joins the images of several architectures under one name.
func indexOf(images []v1.Image) (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return index, nil
}

// writeArchive writes Docker's format for one image. For several it writes an OCI layout,
// in which a program that knows only Docker's format finds the first.
func writeArchive(output string, tag name.Tag, images []v1.Image, scratch string) error {
	if len(images) == 1 {
		return tarball.WriteToFile(output, tag, images[0])
	}
	index, err := indexOf(images)
	if err != nil {
		return err
	}
	dir, err := layout.Write(filepath.Join(scratch, ".layout"), empty.Index)
	if err != nil {
		return err
	}
	err = dir.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name": containerdName(tag), "org.opencontainers.image.ref.name": tag.TagStr(),
	}))
	if err != nil {
		return err
	}
	if err := addDockerManifest(dir, tag, images[0]); err != nil {
		return err
	}
	return tarDirectory(output, string(dir))
}

// containerdName is the whole name, which is what a kubelet asks for.
func containerdName(tag name.Tag) string {
	registry, repository := tag.RegistryStr(), tag.RepositoryStr()
	if registry == name.DefaultRegistry && !strings.HasPrefix(repository, "localhost/") {
		registry = "docker.io"
	} else if registry == name.DefaultRegistry {
		registry = "" // To containerd, localhost is a registry.
	}
	return path.Join(registry, repository) + ":" + tag.TagStr()
}

func addDockerManifest(dir layout.Path, tag name.Tag, image v1.Image) error {
	manifest, err := image.Manifest()
	if err != nil {
		return err
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	entry := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{containerdName(tag)}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blob(layer))
	}
	text, err := json.Marshal(tarball.Manifest{entry})
	if err != nil {
		return err
	}
	return dir.WriteFile("manifest.json", text, 0o644)
}

// tarDirectory leaves out times and owners, so that the same images give the same bytes.
func tarDirectory(output, dir string) error {
	tree := os.DirFS(dir)
	var files []tarfile.File
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		files = append(files, tarfile.File{Path: name, Mode: 0o644, Content: content})
		return err
	})
	if err != nil {
		return err
	}
	out, err := os.Create(output)
	if err != nil {
		return err
	}
	return errors.Join(tarfile.Write(out, withDirectories(files), time.Time{}), out.Close())
}
