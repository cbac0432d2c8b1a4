package local

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/load"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner/connector/sql/postgres"
)

func slotsCommand(a *base.App) *cobra.Command {
	var files []string
	var address, key, drop string
	cmd := &cobra.Command{
		Use:     "slots (-f FILE | --url URL) [--drop NAME]",
		Short:   "List the replication slots that jobs have in a PostgreSQL database, or drop one",
		Example: "  kubectl get secret shop -o yaml | tranche slots -f -",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case len(args) > 0 || (address == "") == (len(files) == 0): // An argument is not quoted, as it may be a URL.
				return errors.New("name the database either with -f and a Secret that holds its URL, or with --url")
			case address != "":
				err = checkPlainURL(address)
			default:
				address, err = databaseIn(a, files, key)
			}
			if err != nil {
				return err
			} else if cmd.Flags().Changed("drop") {
				slot, err := postgres.DropSlot(cmd.Context(), address, drop)
				if err == nil {
					_, err = fmt.Fprintf(a.Stdout, dropped, slot.Name, view.Bytes(slot.HeldBytes))
				}
				return err
			}
			slots, err := postgres.Slots(cmd.Context(), address)
			if err != nil {
				return err
			}
			return printSlots(a, slots)
		},
	}
	addFilesFlag(cmd, &files)
	cmd.Flags().StringVar(&key, "key", "", "the `SECRET/KEY` that holds the URL, if the files have several")
	cmd.Flags().StringVar(&address, "url", "", "the database's `URL`, whose password is in PGPASSWORD or ~/.pgpass")
	cmd.Flags().StringVar(&drop, "drop", "", "drop the slot of this `name`, and its publication")
	return cmd
}

const dropped = `Dropped %s and its publication, which held back %s of log.
The changes since its step last ran can no longer be read. If the job runs again, that step fails and says how to start from a new copy.
`

func checkPlainURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || !isPostgres(address) {
		return errors.New("--url takes postgres://USER@HOST:PORT/DATABASE")
	}
	if _, has := parsed.User.Password(); has || parsed.Query().Has("password") {
		return errors.New("others can see a command's arguments, so put the password in PGPASSWORD, or give a Secret with -f")
	}
	return nil
}

func isPostgres(address string) bool {
	_, err := catalog.Scheme(address, "changes")
	return err == nil
}

// databaseIn finds the one PostgreSQL URL in the files' Secrets and ConfigMaps.
func databaseIn(a *base.App, files []string, key string) (string, error) {
	set, problems := load.Files(files, a.Stdin)
	if err := problems.Err(); err != nil {
		return "", err
	}
	urls := set.Entries()
	maps.DeleteFunc(urls, func(_, value string) bool { return !isPostgres(value) })
	keys := slices.Sorted(maps.Keys(urls))
	switch {
	case len(keys) == 0:
		return "", errors.New("no Secret or ConfigMap in the files holds a postgres:// URL")
	case len(keys) == 1 && key == "":
		key = keys[0]
	case urls[key] == "":
		return "", fmt.Errorf("choose the URL with --key: %s", strings.Join(keys, ", "))
	}
	return strings.TrimSpace(urls[key]), nil
}

func printSlots(a *base.App, slots []postgres.Slot) error {
	if len(slots) == 0 {
		fmt.Fprintln(a.Stderr, "This database has no slot of Tranche's.")
		return nil
	}
	word := map[bool]string{true: "yes", false: "no"}
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tHOLDS BACK\tIN USE\tLOST")
	for _, slot := range slots {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", view.Printable(slot.Name), view.Bytes(slot.HeldBytes), word[slot.InUse], word[slot.Lost || slot.Missing])
	}
	return table.Flush()
}
