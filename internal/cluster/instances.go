package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// Ledgers returns those of a job's instances, or of all.
func (c *Client) Ledgers(ctx context.Context, job string) ([]v1alpha1.BatchLedger, error) {
	var list v1alpha1.BatchLedgerList
	err := c.ledgers(job).Do(ctx).Into(&list)
	return slices.DeleteFunc(list.Items, func(l v1alpha1.BatchLedger) bool { return l.Spec.Execution.DryRun != nil }), err
}

func (c *Client) ledgers(job string) *rest.Request {
	selector := "!" + v1alpha1.LabelPartOf
	if job != "" {
		selector += "," + v1alpha1.LabelJob + "=" + job
	}
	return c.request("GET", "batchledgers").Param("labelSelector", selector)
}

// LedgerNamed returns a BatchLedger.
func (c *Client) LedgerNamed(ctx context.Context, name string) (*v1alpha1.BatchLedger, error) {
	var ledger v1alpha1.BatchLedger
	return &ledger, c.locate(c.request("GET", "batchledgers").Name(name).Do(ctx).Into(&ledger))
}

// PartsOf returns the ledgers of the parts that an instance has in pods.
func (c *Client) PartsOf(ctx context.Context, ledger *v1alpha1.BatchLedger) ([]v1alpha1.BatchLedger, error) {
	var list v1alpha1.BatchLedgerList
	err := c.request("GET", "batchledgers").Param("labelSelector", v1alpha1.LabelPartOf+"="+string(ledger.UID)).Do(ctx).Into(&list)
	return list.Items, err
}

// Ledger finds an instance by the name of one of its runs, even one that is gone, or by its own ID or its ledger's name.
func (c *Client) Ledger(ctx context.Context, name string) (*v1alpha1.BatchLedger, error) {
	run, missing := c.Run(ctx, name)
	switch {
	case missing == nil && run.Spec.DryRun != nil:
		return nil, fmt.Errorf("run %s is a dry run, which leaves nothing behind", name)
	case missing == nil && run.Status.Instance == "":
		return nil, fmt.Errorf("run %s has not begun an instance", name)
	case missing == nil:
		return c.LedgerNamed(ctx, run.Spec.JobName+"-"+run.Status.Instance)
	case !apierrors.IsNotFound(missing):
		return nil, missing
	}
	// This spares reading every ledger of the namespace.
	if ledger, err := c.LedgerNamed(ctx, name); err == nil && ledger.Spec.Execution.DryRun == nil && ledger.Labels[v1alpha1.LabelPartOf] == "" {
		return ledger, nil
	}
	all, err := c.Ledgers(ctx, "")
	all = slices.DeleteFunc(all, func(l v1alpha1.BatchLedger) bool {
		return !slices.Contains([]string{l.Name, l.Spec.Instance, l.Spec.Origin.Name, l.Spec.Holder.Name}, name)
	})
	switch {
	case apierrors.IsForbidden(err), err == nil && len(all) == 0:
		return nil, missing
	case err != nil:
		return nil, err
	case len(all) > 1:
		return nil, fmt.Errorf("runs named %s have worked on several instances; name one of those that tranche status lists", name)
	}
	return &all[0], nil
}

// RunOn returns a new run of a ledger's instance, with a word in its name for what it does.
func RunOn(ledger *v1alpha1.BatchLedger, word string) *v1alpha1.BatchJobRun {
	const longestName = 63
	job, ending := ledger.Spec.JobName, "-"+word+"-"+rand.String(5)
	return &v1alpha1.BatchJobRun{
		ObjectMeta: metav1.ObjectMeta{
			Name:   strings.TrimRight(job[:min(len(job), longestName-len(ending))], ".-") + ending,
			Labels: map[string]string{v1alpha1.LabelJob: job},
		},
		Spec: v1alpha1.BatchJobRunSpec{JobName: job, Instance: ledger.Spec.Instance},
	}
}

// Delete deletes a run, with its pods.
func (c *Client) Delete(ctx context.Context, name string) error {
	return c.request("DELETE", runs).Name(name).Do(ctx).Error()
}

// Describe says how a ledger's instance stands, whatever its latest execution was for.
func Describe(ledger *v1alpha1.BatchLedger) view.Instance {
	execution := &ledger.Spec.Execution
	described := view.Instance{
		Job: ledger.Spec.JobName, Instance: ledger.Spec.Instance, Run: ledger.Spec.Origin.Name, Report: view.LedgerReport(ledger),
		Parameters: view.Values(instance.Parameters(execution)), InstanceKey: ptr.Deref(execution.InstanceKey, ""),
	}
	var own runner.Instance
	if execution.Corrects() && json.Unmarshal([]byte(ledger.Status.State), &own) == nil {
		described.Report = view.Report(&own)
	}
	if status := view.InstanceStatus(ledger); status != described.BatchStatus {
		described.BatchStatus, described.ExitStatus, described.Failure = status, nil, nil
	}
	return described
}
