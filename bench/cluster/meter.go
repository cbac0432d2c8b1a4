package main

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
)

var (
	writeRequests = regexp.MustCompile(`(?m)^apiserver_request_total\{.*,resource="(\w+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)
	processCPU    = regexp.MustCompile(`(?m)^process_(cpu)_seconds_total (\S+)$`)
)

// meter reads the metrics of the API server and etcd that the benchmark started.
type meter apiserver.Server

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
	server, serverErr := scrape(ctx, m.Config)
	etcd, etcdErr := scrape(ctx, &rest.Config{Host: m.Etcd.String()})
	var own syscall.Rusage
	err := errors.Join(serverErr, etcdErr, syscall.Getrusage(syscall.RUSAGE_SELF, &own))
	return serverLoad{
		sum(writeRequests, server), sum(processCPU, server), sum(processCPU, etcd), time.Duration(own.Utime.Nano() + own.Stime.Nano()).Seconds(),
	}, err
}

func scrape(ctx context.Context, server *rest.Config) (string, error) {
	client, err := cluster.REST(server)
	if err != nil {
		return "", err
	}
	text, err := client.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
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
