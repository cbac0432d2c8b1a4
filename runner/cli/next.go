package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/runner/schedule"
)

const mostNext = 100_000

func (a *app) nextCommand() *cobra.Command {
	var zoneName, from string
	var count int
	cmd := &cobra.Command{
		Use:               "next CRON",
		Short:             "Print the next times at which a schedule fires",
		Example:           `  tranche next "0 2 * * *" --zone Europe/Berlin --from 2027-03-27`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) != 1:
				return errors.New(`give one cron expression, in quotes: tranche next "0 2 * * *"`)
			case count < 1 || count > mostNext:
				return fmt.Errorf("--count must be from 1 to %d", mostNext)
			}
			zone, err := schedule.Zone(zoneName)
			if err != nil {
				return err
			}
			ticks, err := schedule.Parse(args[0], zone)
			at := a.now()
			if err == nil && from != "" {
				at, _, err = parseSpan("--from", from, zone)
			}
			if err != nil {
				return err
			}
			out := bufio.NewWriter(a.stdout)
			for range count {
				at = ticks.Next(at)
				fmt.Fprintln(out, at.Format(time.RFC3339))
			}
			return out.Flush()
		},
	}
	cmd.Flags().StringVar(&zoneName, "zone", "UTC", "the schedule's time zone")
	cmd.Flags().StringVar(&from, "from", "", "list the ticks after this `time`; by default now")
	cmd.Flags().IntVar(&count, "count", 5, "how many to list")
	return cmd
}

// parseSpan returns the first and last second of a day, or twice the same time.
func parseSpan(flag, text string, zone *time.Location) (first, last time.Time, err error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Second), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1)), zone); err == nil {
			return at, at, nil
		}
	}
	return first, last, fmt.Errorf("%s %q: write a day as 2026-12-30, or a time as 2026-12-30T02:00 with or without an offset", flag, text)
}
