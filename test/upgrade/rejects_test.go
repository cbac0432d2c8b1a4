//go:build services

package upgrade_test

import (
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func replayOldRejects(s *site) {
	s.job(byDay, load("path: in.csv", toTable, "processors: [{validate: {rule: item.id > 0}}], skip: {limit: 9, rejects: {path: rejects.jsonl}},"))
	s.Write("in.csv", numbers(1, 7, 0)+"-8\nnine\n-10\n")
	s.before(0, day)
	lines := strings.SplitAfter(strings.NewReplacer(":-", ":", `"record":"nine"`, `"record":"9"`).Replace(s.Read("rejects.jsonl")), "\n")

	s.Write("mended.jsonl", strings.Join(lines, ""))
	refused := s.Command("run", "-f", "job.yaml", day, "--replay", "mended.jsonl").Exits(2)
	assert.Regexp(s, `(?s)mended.jsonl:2.*load/2-\w+ cannot be replayed: an earlier release wrote it without the header`, refused.Log.String())
	s.holds(7)

	s.Write("mended.jsonl", lines[0])
	for range 2 {
		assert.Equal(s, &v1alpha1.Rejects{Mended: 1, Remaining: 2}, s.today(day, "--replay", "mended.jsonl").Status().Rejects)
		s.holds(8)
	}
	s.forget()
	s.Write("mended.jsonl", lines[0]+strings.Replace(lines[1], "{", `{"header":"id",`, 1)+lines[2])
	assert.Equal(s, &v1alpha1.Rejects{Mended: 3}, s.today(day, "--replay", "mended.jsonl").Status().Rejects)
	s.holds(10)
}
