package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

// tradesPerTicket gives the two files about the same size.
const tradesPerTicket = 7

// tickets are all that trades are not: wide, with nulls and long text of several lines, in no order of their key.
func (l *lab) tickets() dataSet {
	d := dataSet{
		name: "tickets", label: "tickets", file: "tickets.csv", rows: max(1, l.rows/tradesPerTicket),
		write: writeTickets, lineEnd: "\r\n", positive: "priority",
		transform: transformation{
			processors: `[{keep: item.priority > 1}, {set: [{name: email, expr: item.email.lower()},
        {name: minutes, expr: item.hours * 60.0}, {name: waiting, expr: "item.urgent && !item.answered"}]}]`,
			selection: "* REPLACE (lower(email) AS email), hours * 60 AS minutes, urgent AND NOT answered AS waiting", condition: "priority > 1",
			added: columns{{name: "minutes", kind: float}, {name: "waiting", kind: boolean}},
		},
	}
	for _, c := range ticketCells {
		d.columns = append(d.columns, c.column)
	}
	return d
}

// A cell makes up a value, as CSV spells it.
type cell func(random *rand.Rand, row int) string

var ticketCells = []struct {
	column
	cell
}{
	{column{"code", word, false}, code},
	{column{"opened_at", timestamp, false}, moment(time.DateTime)},
	{column{"updated_at", timestamp, false}, moment(time.DateTime)},
	{column{"closed_at", timestamp, true}, moment(time.DateTime)},
	{column{"due_on", date, true}, moment(time.DateOnly)},
	{column{"customer", bigint, false}, upTo(9e11)},
	{column{"agent", integer, true}, upTo(400)},
	{column{"email", word, false}, email},
	{column{"contact", word, false}, oneOf("Ada Okafor", `"Lindqvist, Märta"`, "José Peña", `"Tom ""Red"" Hale"`, "山田 花子", "Ивана Петрова")},
	{column{"country", word, false}, oneOf("DE", "ES", "JP", "NG", "SE", "US")},
	{column{"city", word, true}, oneOf("Köln", "Málaga", "Osaka", "Lagos", "Umeå", `"Portland, OR"`)},
	{column{"channel", word, false}, oneOf("mail", "phone", "chat", "web form")},
	{column{"priority", integer, false}, upTo(10)},
	{column{"urgent", boolean, false}, oneOf("true", "false")},
	{column{"answered", boolean, false}, oneOf("true", "false")},
	{column{"satisfied", boolean, true}, oneOf("true", "false")},
	{column{"latitude", float, false}, between(-90, 90, 6)},
	{column{"longitude", float, false}, between(-180, 180, 6)},
	{column{"hours", float, false}, between(0, 200, 3)},
	{column{"score", float, true}, between(0, 1, 4)},
	{column{"refund", money, true}, between(0, 5000, 2)},
	{column{"replies", integer, false}, upTo(30)},
	{column{"subject", prose, false}, sentences(1)},
	{column{"body", prose, false}, sentences(7)},
	{column{"resolution", prose, true}, sentences(2)},
}

// writeTickets writes the same tickets each time. A third of a sparse column's cells are empty.
func writeTickets(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(3, 4)) //nolint:gosec // made-up data
	out, cells := bufio.NewWriterSize(file, 1<<20), make([]string, len(ticketCells))
	for row := range rows + 1 {
		for i, c := range ticketCells {
			switch {
			case row == 0:
				cells[i] = c.name
			case c.sparse && random.IntN(3) == 0:
				cells[i] = ""
			default:
				cells[i] = c.cell(random, row)
			}
		}
		fmt.Fprint(out, strings.Join(cells, ","), "\r\n")
	}
	return errors.Join(out.Flush(), file.Close())
}

// code multiplies by an odd number, which scatters the rows and gives no two the same code.
func code(_ *rand.Rand, row int) string { return fmt.Sprintf("T-%010X", row*0x9E3779B97F%(1<<40)) }

func email(random *rand.Rand, _ int) string {
	return "Customer." + strconv.Itoa(random.IntN(1e6)) + "@Example.com"
}

func moment(layout string) cell {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return func(random *rand.Rand, _ int) string {
		return start.Add(time.Duration(random.IntN(365*24*3600)) * time.Second).Format(layout)
	}
}

func upTo(highest int) cell {
	return func(random *rand.Rand, _ int) string { return strconv.Itoa(1 + random.IntN(highest)) }
}

func between(low, high float64, places int) cell {
	return func(random *rand.Rand, _ int) string {
		return strconv.FormatFloat(low+(high-low)*random.Float64(), 'f', places, 64)
	}
}

func oneOf(texts ...string) cell {
	return func(random *rand.Rand, _ int) string { return texts[random.IntN(len(texts))] }
}

// sentences are quoted, and each is on a line of its own.
func sentences(most int) cell {
	sentence := oneOf(
		"The parcel came two days late, and wet.",
		`The label says ""fragile"" on every side.`,
		"Please send the invoice again.",
		"Die Rückerstattung über 40 € fehlt noch.",
		"I called on Monday, Tuesday and Friday.",
		"Nobody was at the second dock.",
		"La pantalla se apagó después de una hora.",
		"We sent a new one by courier.",
	)
	return func(random *rand.Rand, row int) string {
		lines := make([]string, 1+random.IntN(most))
		for i := range lines {
			lines[i] = sentence(random, row)
		}
		return `"` + strings.Join(lines, "\n") + `"`
	}
}
