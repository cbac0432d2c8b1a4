// Command tranche-image builds a runner image from a Go main package, without
// Docker. In a module whose main calls cli.Main:
//
//	go get -tool github.com/tranche-dev/tranche/cmd/tranche-image
//	go tool tranche-image --tag registry.example.com/runner:v1 --push .
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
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
		spec imageSpec
		to   destination
	)
	cmd := &cobra.Command{
		Use:   "tranche-image --tag NAME (--output FILE | --push) PACKAGE",
		Short: "Build a runner image from a Go main package, and print the name to run it by",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.SilenceUsage = true
			spec.runner = args[0]
			reference, err := publish(cmd.Context(), spec, to)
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
	flags.StringVar(&spec.arch, "arch", runtime.GOARCH, "the nodes' architecture")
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
func publish(ctx context.Context, spec imageSpec, to destination) (string, error) {
	tag, err := name.NewTag(to.tag)
	if err != nil {
		return "", fmt.Errorf("--tag: %w", err)
	}
	scratch, err := os.MkdirTemp("", "tranche-image")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	image, err := spec.build(ctx, scratch)
	if err != nil {
		return "", err
	}
	if !to.push {
		return to.tag, tarball.WriteToFile(to.output, tag, image)
	}
	if err := remote.Write(tag, image, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", err
	}
	digest, err := image.Digest()
	return to.tag + "@" + digest.String(), err
}
