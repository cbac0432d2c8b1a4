package local

import (
	"bufio"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/launch"
	"github.com/tranche-dev/tranche/runner/schedule"
)

const maxNext = 100_000

func nextCommand(a *base.App) *cobra.Command {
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
			case count < 1 || count > maxNext:
				return fmt.Errorf("--count must be from 1 to %d", maxNext)
			}
			zone, err := schedule.Zone(zoneName)
			if err != nil {
				return err
			}
			ticks, err := schedule.Parse(args[0], zone)
			at := a.Now()
			if err == nil && from != "" {
				at, _, err = launch.ParseSpan("--from", from, zone)
			}
			if err != nil {
				return err
			}
			out := bufio.NewWriter(a.Stdout)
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
