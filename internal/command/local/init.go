package local

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/draft"
)

func initCommand(a *base.App) *cobra.Command {
	var choices draft.Choices
	var settings []string
	var table string
	command := &cobra.Command{
		Use:   "init DATAFILE",
		Short: "Print a BatchJob that reads a data file",
		Long: `Print a BatchJob that reads a data file, with its format, fields and types.
Comments say how many records the file has, and what the job passes over.
Where the file leaves a choice open, the command stops and names it.

The job runs as it stands, and writes the records to a JSON Lines file.
With --table it loads them into a table of the connection db, which it creates.`,
		Example: `  tranche init orders.csv > orders.yaml
  tranche run -f orders.yaml
  tranche init orders.csv --table orders | tranche run -f - --connection db=sqlite:shop.db
  tranche init --encoding windows-1252 --set footerLines=2 report.csv
  tranche init --copybook PAYMENT.cpy --encoding ibm037 payments.dat`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, setting := range settings {
				if err := choices.Set(setting); err != nil {
					return fmt.Errorf("--set: %w", err)
				}
			}
			if _, err := sqldriver.ParseTableName(table); err != nil && cmd.Flags().Changed("table") {
				return fmt.Errorf("--table: %w", err)
			}
			job, err := draft.Job(cmd.Context(), args[0], table, choices)
			if err == nil {
				_, err = fmt.Fprint(a.Stdout, job)
			}
			return err
		},
	}
	command.Flags().StringVar(&table, "table", "", "the `NAME` of a table for the job to create and load")
	command.Flags().StringVar(&choices.Encoding, "encoding", "", "the character set of a file that is not UTF-8, such as windows-1252")
	command.Flags().StringVar(&choices.Copybook, "copybook", "", "the COBOL copybook `FILE` that describes the records")
	command.Flags().StringArrayVar(&settings, "set", nil, "a reader's option that the file leaves open, as `OPTION=VALUE`; repeatable")
	return command
}
