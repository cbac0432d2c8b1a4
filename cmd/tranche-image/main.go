// Command tranche-image builds a runner image from a Go main package, without
// Docker. In a module whose main calls cli.Main:
//
//	go get -tool github.com/tranche-dev/tranche/cmd/tranche-image
//	go tool tranche-image --tag registry.example.com/runner:v1 --push .
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

type destination struct {
	tag    string
	output string
	push   bool
}

func newCommand() *cobra.Command {
	var (
		spec  imageSpec
		archs []string
		to    destination
	)
	cmd := &cobra.Command{
		Use:   "tranche-image --tag NAME (--output FILE | --push) PACKAGE",
		Short: "Build a runner image from a Go main package, and print the name to run it by",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.SilenceUsage = true
			spec.runner = args[0]
			reference, err := publish(cmd.Context(), spec, archs, to)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), reference)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&to.tag, "tag", "t", "", "the image's `name`, such as registry.example.com/runner:v1")
	flags.StringVarP(&to.output, "output", "o", "", "write a tar `file` that docker, kind and containerd can load")
	flags.BoolVar(&to.push, "push", false, "push to the registry, with the credentials of docker login")
	flags.StringSliceVar(&archs, "arch", []string{runtime.GOARCH}, "the nodes' `architectures`, such as amd64,arm64")
	flags.StringVar(&spec.base, "base", "", "an `image` or .tar file to build on, for exec steps that need its programs")
	flags.StringVar(&spec.version, "version", "", "what tranche version prints")
	flags.StringToStringVar(&spec.extra, "add", nil, "also build `name=PACKAGE` as /name")
	cmd.MarkFlagsOneRequired("tag")
	cmd.MarkFlagsOneRequired("output", "push")
	cmd.MarkFlagsMutuallyExclusive("output", "push")
	return cmd
}

// publish builds the image and returns its name. A pushed image is named with
// its digest, so that nodes never run an older image of the same tag.
func publish(ctx context.Context, spec imageSpec, archs []string, to destination) (string, error) {
	if len(archs) == 0 || slices.Contains(archs, "") {
		return "", errors.New("--arch: name an architecture, such as amd64")
	}
	tag, err := name.NewTag(to.tag)
	if err != nil {
		return "", fmt.Errorf("--tag: %w", err)
	}
	scratch, err := os.MkdirTemp("", "tranche-image")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	images := make([]v1.Image, len(archs))
	for i := range archs {
		spec.arch = archs[i]
		if images[i], err = spec.build(ctx, scratch); err != nil {
			return "", err
		}
	}
	if !to.push {
		return to.tag, writeArchive(to.output, tag, images, scratch)
	}
	digest, err := push(ctx, tag, images)
	return to.tag + "@" + digest.String(), err
}

func push(ctx context.Context, tag name.Tag, images []v1.Image) (digest v1.Hash, err error) {
	var whole interface {
		remote.Taggable
		Digest() (v1.Hash, error)
	} = images[0]
	if len(images) > 1 {
		if whole, err = indexOf(images); err != nil {
			return digest, err
		}
	}
	if err := remote.Push(tag, whole, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return digest, err
	}
	return whole.Digest()
}
