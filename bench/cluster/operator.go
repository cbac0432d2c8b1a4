package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

const (
	maxMegabytes   = 200
	defaultAccount = "default"
	// quietTime is for the events and the job's status, which follow the last run's ending.
	quietTime = time.Second
)

// simulation is an API server that has no nodes or controllers.
type simulation struct {
	meter
	// served is the operator's namespace. Bare Jobs and the floor have another.
	served *space
	floor  *floor
	// withOperator runs the real program for as long as work takes.
	withOperator func(work func(context.Context) error) (harness.Sample, error)
}

// measureOperator runs the operator's binary, with its own rights, in a simulation.
func measureOperator(ctx context.Context, dir harness.Dir, sizes sizes) (rows []row, _ error) {
	root, err := binary.Root()
	if err != nil {
		return nil, err
	}
	// Pods get their token's volume, as on a cluster.
	admitPods := func(server *envtest.APIServer) { server.Configure().Disable("disable-admission-plugins") }
	err = apiserver.With(root, admitPods, func(server apiserver.Server) error {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		served, servedErr := newSpace(ctx, server.Config, max(sizes.timed, sizes.held))
		other, otherErr := newSpace(ctx, server.Config, sizes.timed)
		if err := errors.Join(servedErr, otherErr); err != nil {
			return err
		}
		s := &simulation{meter: meter(server), served: served, floor: &floor{space: other}}
		err := errors.Join(server.GrantOperator(ctx, root, served.namespace), s.installOperator(ctx, dir), served.define(ctx, 1),
			served.simulateNode(ctx, fail, func(context.Context, string) error { return nil }), other.simulateNode(ctx, fail, s.floor.end))
		if err != nil {
			return err
		}
		if rows, err = s.measureSpeed(sizes); err != nil || sizes.held == 0 {
			return err
		}
		holding, err := s.measureHolding(ctx, sizes)
		rows = append(rows, holding...)
		return err
	})
	return rows, err
}

func (s *simulation) installOperator(ctx context.Context, dir harness.Dir) error {
	program, err := binary.Build("cmd/operator")
	if err := errors.Join(err, s.Create(ctx, s.served.account("operator"))); err != nil {
		return err
	}
	access, err := s.served.accessOf(ctx, "operator")
	if err != nil {
		return err
	}
	command := exec.Command(program, "--kubeconfig=kubeconfig", "--runner-image=tranche", "--leader-elect=false",
		"--namespaces="+s.served.namespace, "--metrics-bind-address=0", "--health-probe-bind-address=0", "--log-level=warn")
	command.Stderr = os.Stderr
	s.withOperator = func(work func(context.Context) error) (harness.Sample, error) { return dir.During(ctx, command, work) }
	s.floor.operator, err = apiserver.Connect(access)
	return errors.Join(err, apiserver.WriteKubeconfig(dir.Path("kubeconfig"), access, ""))
}

// turn is what a contender took in one round.
type turn struct {
	serverLoad
	elapsed time.Duration
}

// round has a turn for each contender.
type round struct{ bare, floor, runs turn }

// measureSpeed times runs beside bare Jobs and the floor, each until its last Job is complete.
func (s *simulation) measureSpeed(sizes sizes) ([]row, error) {
	count, rounds := sizes.timed/sizes.rounds, make([]round, sizes.rounds)
	used, err := s.withOperator(func(ctx context.Context) (err error) {
		// The first run is not counted. It shows that the operator is up, and is the floor's model.
		if _, err := s.runAll(ctx, 1); err != nil {
			return err
		}
		if s.floor.model, err = s.served.completedRun(ctx); err != nil {
			return err
		}
		for number, i := range harness.Turns(sizes.rounds, 3) {
			r := &rounds[number]
			c := []struct {
				name   string
				turn   *turn
				launch func() (timing, error)
			}{
				{"bare Jobs", &r.bare, func() (timing, error) { return s.floor.launch(ctx, bareJob("tranche"), count) }},
				{"the floor", &r.floor, func() (timing, error) { return s.floor.launchWith(ctx, s.floor.start, count, true) }},
				{"Tranche", &r.runs, func() (timing, error) { return s.runAll(ctx, count) }},
			}[i]
			c.turn.serverLoad, err = s.during(ctx, func() error {
				t, err := c.launch()
				c.turn.elapsed = max(t.runs, t.jobs)
				return err
			})
			if err != nil {
				return err
			}
			if c.turn.writes < float64(count) {
				return fmt.Errorf("the API server's metrics show only %.0f writes, so they cannot tell whether it is idle", c.turn.writes)
			}
			log.Printf("round %d, %d in simulated pods: %s %.2f s", number+1, count, c.name, c.turn.elapsed.Seconds())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	cpu := 1000 * used.CPU.Seconds() / float64(s.served.launched)
	return append(speedRows(rounds, count), row{"The operator's CPU for each run", "%.0f ms", []float64{cpu}, nil}, memory("in those rounds", used)), nil
}

func speedRows(rounds []round, count int) []row {
	share := func(of func(round) turn) []float64 {
		return each(rounds, func(r round) float64 { return r.bare.elapsed.Seconds() / of(r).elapsed.Seconds() })
	}
	bare, floor, runs := func(r round) turn { return r.bare }, func(r round) turn { return r.floor }, func(r round) turn { return r.runs }
	rows := []row{
		{"Simulated pods: runs a minute, to bare Jobs a minute", "%.3f", share(runs), atLeast("at least a third", 1.0/3)},
		{"The floor: the same with no operator, and only the writes that cannot go", "%.3f", share(floor), nil},
	}
	add := func(figure, format string, of func(round) turn, value func(turn) float64) {
		rows = append(rows, row{figure, format, each(rounds, func(r round) float64 { return value(of(r)) }), nil})
	}
	n := float64(count)
	for i, of := range []func(round) turn{runs, floor, bare} {
		name := []string{"Runs", "The floor", "Bare Jobs"}[i]
		add(name+": a minute", "%.0f", of, func(t turn) float64 { return n / t.elapsed.Minutes() })
		add(name+": API writes for each", "%.1f", of, func(t turn) float64 { return t.writes / n })
		add(name+": the API server's CPU for each", "%.0f ms", of, func(t turn) float64 { return 1000 * t.serverSeconds / n })
		add(name+": that of etcd and the simulation", "%.0f ms", of, func(t turn) float64 { return 1000 * (t.etcdSeconds + t.ownSeconds) / n })
	}
	return rows
}

func memory(when string, used harness.Sample) row {
	return row{"The operator's peak memory " + when, "%.0f MB", []float64{used.Megabytes()}, atMost(fmt.Sprintf("at most %d MB", maxMegabytes), maxMegabytes)}
}

// measureHolding starts the operator afresh on all the runs, which it reads at once.
func (s *simulation) measureHolding(ctx context.Context, sizes sizes) ([]row, error) {
	log.Printf("adding runs until there are %d", sizes.held)
	// Each copy has ended from the start, and so has its Job.
	copies := max(sizes.held-s.served.launched, 0)
	if err := s.served.addCopies(ctx, s.floor.model, copies); err != nil {
		return nil, err
	}
	_, runsErr := await(ctx, s.served.runs, copies, time.Now())
	_, jobsErr := await(ctx, s.served.jobs, copies, time.Now())
	if err := errors.Join(runsErr, jobsErr); err != nil {
		return nil, err
	}
	var idle serverLoad
	used, err := s.withOperator(func(ctx context.Context) (err error) {
		// One more run shows that the operator has read everything, and works.
		if _, err := s.runAll(ctx, 1); err != nil {
			return err
		}
		time.Sleep(2 * quietTime) // It is still going through the others.
		idle, err = s.during(ctx, func() error { time.Sleep(sizes.idle); return context.Cause(ctx) })
		return err
	})
	if err != nil {
		return nil, err
	}
	return []row{
		memory(fmt.Sprintf("with %d runs", sizes.held), used),
		{fmt.Sprintf("API writes in %s of holding them", sizes.idle), "%.0f", []float64{idle.writes}, atMost("none", 0)},
	}, nil
}

// runAll returns once the runs have completed and their rights have been taken back.
func (s *simulation) runAll(ctx context.Context, count int) (timing, error) {
	t, err := s.served.launch(ctx, runOf(1), count)
	if err == nil {
		err = s.served.awaitNone(ctx, &rbacv1.RoleBindingList{})
	}
	time.Sleep(quietTime)
	return t, err
}
