// Package ui holds the command that serves the web view.
package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/command/remote"
	"github.com/tranche-dev/tranche/internal/web"
	"github.com/tranche-dev/tranche/internal/web/clustersource"
	"github.com/tranche-dev/tranche/internal/web/localsource"
	"github.com/tranche-dev/tranche/internal/web/page"
)

// clusterCA is where a pod finds the API server's certificate. The chart puts no token beside it.
const clusterCA = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"

type server struct {
	*base.App
	state, listen     string
	noBrowser         bool
	hosts, namespaces []string
	kubeconfig        func() clientcmd.ClientConfig
	context           func() string
}

// Command returns tranche ui.
func Command(a *base.App) *cobra.Command {
	s := &server{App: a}
	cmd := &cobra.Command{
		Use:   "ui [--state DIR]",
		Short: "Serve the web view of a cluster's jobs or, with --state, of local runs",
		Long: `Serve the web view of a cluster's jobs or, with --state, of local runs.

It listens on loopback, acts with your kubeconfig, and answers only those who
have the token in the address that it prints.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context()) },
	}
	s.kubeconfig = remote.AddKubeconfigFlags(cmd)
	flags := cmd.Flags()
	s.context = flags.Lookup("context").Value.String
	flags.StringVar(&s.state, "state", "", "show the runs that this `directory` remembers, by default .tranche for tranche run")
	flags.BoolVar(&s.noBrowser, "no-browser", false, "only print the address")
	flags.StringVar(&s.listen, "listen", "127.0.0.1:0", "the `address` to listen on; only a team's may be other than loopback")
	flags.StringSliceVar(&s.hosts, "team", nil, "serve a team behind an authenticating proxy under this `host` name, with each caller's own token")
	flags.StringSliceVar(&s.namespaces, "namespaces", nil, "more `namespaces` to look in, for a user who may not list them")
	cmd.MarkFlagsMutuallyExclusive("state", "team")
	return cmd
}

func (s *server) run(ctx context.Context) error {
	// The collector's pace suits a step, which keeps little. This keeps every ledger's summary.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(100)
	}
	ctx = logr.NewContext(ctx, logr.Discard()) // Kubernetes' client would log each request that a browser gives up.
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer release()
	address, err := net.ResolveTCPAddr("tcp", s.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if len(s.hosts) == 0 && !address.IP.IsLoopback() {
		return errors.New("--listen: the view acts as you, so it listens on loopback only; for others, use --team behind an authenticating proxy")
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	if len(s.hosts) > 0 {
		return s.serveTeam(ctx, listener)
	}
	source, wait, err := s.source(ctx)
	if err != nil {
		return err
	}
	defer func() { release(); wait() }()
	go func() { _, _ = source.Histories(ctx, page.Ref{}) }() // It loads while the browser starts, which then shows any error.
	door := web.NewPrivate(source, listener.Addr())
	fmt.Fprintln(s.Stdout, "The web view is at", door.Address())
	if !s.noBrowser {
		go s.open(door.Ticket())
	}
	return s.serve(ctx, listener, door)
}

func (s *server) open(address string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if browser.OpenURL(address) != nil {
		fmt.Fprintln(s.Stderr, "No browser could be started; open that address yourself.")
	}
}

// source also returns what waits for the runs that it has started on this machine.
func (s *server) source(ctx context.Context) (_ web.Source, wait func(), _ error) {
	if s.state != "" {
		dir, dirErr := filepath.Abs(s.state)
		program, err := os.Executable()
		if info, statErr := os.Stat(dir); statErr == nil && !info.IsDir() {
			dirErr = fmt.Errorf("--state: %s is not a directory", s.state)
		}
		source := localsource.New(ctx, dir, program)
		return source, source.Wait, errors.Join(dirErr, err)
	}
	kubeconfig := s.kubeconfig()
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, errors.New("no cluster is configured; set KUBECONFIG, or show the runs of this machine with --state .tranche")
	} else if err != nil {
		return nil, nil, err
	}
	namespace, _, namespaceErr := kubeconfig.Namespace()
	raw, rawErr := kubeconfig.RawConfig()
	client, err := cluster.New(config, "")
	source := clustersource.New(ctx, client, cmp.Or(s.context(), raw.CurrentContext), append(s.namespaces, namespace))
	return source, func() {}, errors.Join(namespaceErr, rawErr, err)
}

func (s *server) serveTeam(ctx context.Context, listener net.Listener) error {
	config, err := s.kubeconfig().ClientConfig()
	if host := os.Getenv("KUBERNETES_SERVICE_HOST"); clientcmd.IsEmptyConfig(err) && host != "" {
		config, err = &rest.Config{Host: "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT"))}, nil
		config.CAFile = clusterCA
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(s.Stdout, "The web view is at http://%s/ for the proxy of %s\n", listener.Addr(), s.hosts[0])
	return s.serve(ctx, listener, &web.Team{Hosts: s.hosts, As: clustersource.NewTeam(ctx, config, s.namespaces).As})
}

func (s *server) serve(ctx context.Context, listener net.Listener, door web.Door) error {
	const grace = 5 * time.Second
	server := &http.Server{
		Handler: web.Handler(door, s.Now), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_ = server.Shutdown(ending) // What has not ended by then is cut off.
	return nil
}
