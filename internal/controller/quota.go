package controller

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// The resources that count objects whether or not they have finished.
const (
	countPods    corev1.ResourceName = "count/pods"
	countJobs    corev1.ResourceName = "count/jobs.batch"
	countLedgers corev1.ResourceName = "count/batchledgers.tranche.dev"
)

// shortage is what a ResourceQuota has no room for. It comes from the API server's refusal, since
// only that knows what LimitRanges and webhooks add to a pod, and which scopes the pod falls in.
type shortage struct {
	quota string
	// needs is empty if the quota was only busy, or too new to have been counted.
	needs corev1.ResourceList
}

// quotaBroken marks the refusal of a pod that lacks the requests or limits which a quota demands.
const quotaBroken = "failed quota: "

var (
	quotaExceeded  = regexp.MustCompile(`exceeded quota: ([a-z0-9.-]+), requested: (\S+), used: `)
	quotaUnsettled = regexp.MustCompile(`(?:status unknown for quota: |cannot be fulfilled on resourcequotas ")([a-z0-9.-]+)`)
)

// shortageIn returns nil for a refusal that more room would not lift.
func shortageIn(refusal string) *shortage {
	if match := quotaUnsettled.FindStringSubmatch(refusal); match != nil {
		return &shortage{quota: match[1]}
	}
	match := quotaExceeded.FindStringSubmatch(refusal)
	if match == nil {
		return nil
	}
	lack := &shortage{quota: match[1], needs: corev1.ResourceList{}}
	for pair := range strings.SplitSeq(match[2], ",") {
		name, text, _ := strings.Cut(pair, "=")
		if amount, err := resource.ParseQuantity(text); err == nil {
			lack.needs[corev1.ResourceName(name)] = amount
		}
	}
	return lack
}

func (r *rejection) shortage() *shortage {
	if r == nil {
		return nil
	}
	return shortageIn(r.Error())
}

// ledgerShortage foresees the refusal of any of n more ledgers.
func ledgerShortage(quotas []corev1.ResourceQuota, n int) *shortage {
	for i := range quotas {
		lack := &shortage{quotas[i].Name, corev1.ResourceList{countLedgers: *resource.NewQuantity(int64(n), resource.DecimalSI)}}
		if !lack.fits(&quotas[i]) {
			return lack
		}
	}
	return nil
}

// of returns the quota, or an empty one if it is gone.
func (s *shortage) of(quotas []corev1.ResourceQuota) *corev1.ResourceQuota {
	if quota := first(quotas, func(q *corev1.ResourceQuota) bool { return q.Name == s.quota }); quota != nil {
		return quota
	}
	return &corev1.ResourceQuota{}
}

func (s *shortage) fits(quota *corev1.ResourceQuota) bool {
	for name, amount := range s.needs {
		total := amount.DeepCopy()
		total.Add(quota.Status.Used[name])
		if limit, limited := quota.Status.Hard[name]; limited && total.Cmp(limit) > 0 {
			return false
		}
	}
	return true
}

// countsFinished holds if deleting finished Jobs would make room.
func (s *shortage) countsFinished() bool { return s.lacks(countPods) || s.lacks(countJobs) }

func (s *shortage) lacks(name corev1.ResourceName) bool {
	_, lacks := s.needs[name]
	return lacks
}

// note leaves out what is in use, which would rewrite every waiting run each time that it changes.
func (s *shortage) note(who string, quota *corev1.ResourceQuota) note {
	message := []string{fmt.Sprintf("%s waits for room in ResourceQuota %s", who, s.quota)}
	for _, name := range slices.Sorted(maps.Keys(s.needs)) {
		amount := s.needs[name]
		limit, limited := quota.Status.Hard[name]
		switch {
		case !limited:
			message = append(message, fmt.Sprintf("it needs %s=%s", name, &amount))
		case amount.Cmp(limit) > 0:
			return note{v1alpha1.ReasonWaitingForQuota, fmt.Sprintf("%s can never fit ResourceQuota %s: it needs %s=%s, "+
				"and the quota allows %s in all; raise the quota, or ask for less", who, s.quota, name, &amount, &limit)}
		default:
			message = append(message, fmt.Sprintf("it needs %s=%s of %s", name, &amount, &limit))
		}
	}
	if s.lacks(countLedgers) {
		message = append(message, "ledgers outlast their runs, as each job's spec.history says")
	}
	return note{v1alpha1.ReasonWaitingForQuota, strings.Join(message, "; ")}
}
