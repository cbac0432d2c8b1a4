package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
)

var (
	writeRequests = regexp.MustCompile(`(?m)^apiserver_request_total\{.*,resource="(\w+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)
	processCPU    = regexp.MustCompile(`(?m)^process_(cpu)_seconds_total (\S+)$`)
)

// meter reads the metrics of the API server and etcd that the benchmark started.
type meter struct {
	server *rest.Config
	etcd   *url.URL
}

// serverLoad counts requests to write, refused ones too, and the CPU time of all but the operator.
type serverLoad struct{ writes, serverSeconds, etcdSeconds, ownSeconds float64 }

func (m meter) during(ctx context.Context, work func() error) (serverLoad, error) {
	before, err := m.read(ctx)
	if err != nil {
		return serverLoad{}, err
	}
	if err := work(); err != nil {
		return serverLoad{}, err
	}
	after, err := m.read(ctx)
	return serverLoad{
		after.writes - before.writes, after.serverSeconds - before.serverSeconds,
		after.etcdSeconds - before.etcdSeconds, after.ownSeconds - before.ownSeconds,
	}, err
}

func (m meter) read(ctx context.Context) (serverLoad, error) {
	admin, err := rest.HTTPClientFor(m.server)
	if err != nil {
		return serverLoad{}, err
	}
	server, serverErr := scrape(ctx, admin, m.server.Host)
	etcd, etcdErr := scrape(ctx, http.DefaultClient, m.etcd.String())
	var own syscall.Rusage
	err = errors.Join(serverErr, etcdErr, syscall.Getrusage(syscall.RUSAGE_SELF, &own))
	return serverLoad{
		sum(writeRequests, server), sum(processCPU, server), sum(processCPU, etcd), time.Duration(own.Utime.Nano() + own.Stime.Nano()).Seconds(),
	}, err
}

func scrape(ctx context.Context, client *http.Client, base string) (string, error) {
	address, err := url.JoinPath(base, "metrics")
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(address + ": " + response.Status)
	}
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// sum leaves out the API server's renewals of its own lease.
func sum(series *regexp.Regexp, metrics string) (total float64) {
	for _, match := range series.FindAllStringSubmatch(metrics, -1) {
		if value, _ := strconv.ParseFloat(match[2], 64); match[1] != "leases" {
			total += value
		}
	}
	return total
}
