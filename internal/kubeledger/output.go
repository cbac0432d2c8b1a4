package kubeledger

import (
	"context"
	"strconv"
)

// outputLines is many more than a failure shows, so that a secret of several lines is whole when it is masked.
const outputLines = 300

// maxOutputBytes bounds those lines. A longer answer lacks the last of them, and is of no use.
const maxOutputBytes = 8 << 20

// lastOutput returns the end of a container step's log, or nothing if it cannot be had.
// The runner fetches it, because the operator knows no secret and could mask none.
func (l *Ledger) lastOutput(ctx context.Context, pod string) string {
	ctx, cancel := context.WithTimeout(ctx, denialPatience)
	defer cancel()
	var text []byte
	err := l.persist(ctx, func(ctx context.Context) error {
		answer := l.client.Get().AbsPath("/api/v1").Namespace(l.ticket.Namespace).Resource("pods").Name(pod).SubResource("log").
			SetHeader("Accept", "*/*").Param("container", "runner").
			Param("tailLines", strconv.Itoa(outputLines)).Param("limitBytes", strconv.Itoa(maxOutputBytes)).Do(ctx)
		text, _ = answer.Raw()
		return answer.Error()
	})
	if err != nil || len(text) >= maxOutputBytes {
		l.log.WarnContext(ctx, "the container's last output cannot be shown", "pod", pod, "bytes", len(text), "error", err)
		return ""
	}
	return string(text)
}
