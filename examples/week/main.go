// Command week makes up a week of a shop's files, runs the jobs in jobs.yaml on them, and opens the web view.
// Today's payments have a bad line, which fails that day, and yesterday's orders have some rejects.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

//go:embed jobs.yaml
var jobs []byte

const days = 7

func main() {
	dir := flag.String("dir", "demo", "the `directory` to work in; one that has been used is shown as it is")
	program := flag.String("tranche", "", "the `path` of the command; by default it is built")
	noBrowser := flag.Bool("no-browser", false, "only print the view's address")
	flag.Parse()
	if err := run(*dir, *program, *noBrowser); err != nil {
		log.Fatal(err)
	}
}

func run(dir, program string, noBrowser bool) (err error) {
	if program == "" {
		fmt.Fprintln(os.Stderr, "Building tranche, which takes some minutes the first time")
		if program = filepath.Join(dir, "tranche"); runtime.GOOS == "windows" {
			program += ".exe"
		}
		if out, err := exec.Command("go", "build", "-o", program, "github.com/tranche-dev/tranche/cmd/tranche").CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	}
	if program, err = filepath.Abs(program); err != nil {
		return err
	}
	s := shop{dir, program}
	if _, err := os.Stat(filepath.Join(dir, ".tranche")); err != nil {
		if err := s.runWeek(); err != nil {
			return err
		}
	}
	view := s.tranche("ui", "--state", ".tranche", fmt.Sprint("--no-browser=", noBrowser))
	view.Stdout, view.Stderr = os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C ends the view, and that ends this.
	return view.Run()
}

type shop struct{ dir, program string }

func (s shop) tranche(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Dir = s.dir
	return cmd
}

func (s shop) runWeek() error {
	if err := errors.Join(os.MkdirAll(filepath.Join(s.dir, "in"), 0o755), os.WriteFile(filepath.Join(s.dir, "jobs.yaml"), jobs, 0o644)); err != nil {
		return err
	}
	for ago := days - 1; ago >= 0; ago-- {
		day := time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly)
		fmt.Fprintln(os.Stderr, "Running the jobs of", day)
		if err := s.writeFiles(day, ago); err != nil {
			return err
		}
		for _, job := range []string{"load-orders", "load-payments", "load-stock", "report-sales"} {
			args := []string{"run", job, "-f", "jobs.yaml", "-p", "day=" + day}
			if job == "load-stock" && ago == 3 { // This day is left for a backfill.
				continue
			} else if job == "report-sales" && ago == 4 {
				args = append(args, "-p", "closed=true")
			}
			if out, err := s.tranche(args...).CombinedOutput(); err != nil && (job != "load-payments" || ago != 0) {
				return fmt.Errorf("%s of %s: %w\n%s", job, day, err, out)
			}
		}
	}
	return nil
}

func (s shop) writeFiles(day string, ago int) error {
	random := rand.New(rand.NewPCG(uint64(ago), 1)) //nolint:gosec // made-up data
	products := []string{"Kettle", "Whisk", "Ladle", "Colander", "Pepper mill", "Tea towel"}
	product := func() string { return products[random.IntN(len(products))] }
	price := func() string { return fmt.Sprintf("%d.%02d", 1+random.IntN(60), random.IntN(100)) }
	first := (days - ago) * 100_000
	table := func(header string, least int, row func(id int) string) []string {
		lines := []string{header}
		for i := range least + random.IntN(least/2) {
			lines = append(lines, row(first+i))
		}
		return lines
	}
	orders := table("id,product,quantity,price", 9000, func(id int) string { return fmt.Sprintf("%d,%s,%d,%s", id, product(), random.IntN(9), price()) })
	payments := table("id,payer,amount", 4000, func(id int) string { return fmt.Sprintf("%d,customer-%d,%s", id, random.IntN(900), price()) })
	stock := table("shelf,product,quantity", 20000, func(id int) string { return fmt.Sprintf("%d,%s,%d", id-first, product(), random.IntN(40)) })
	switch ago {
	case 0:
		payments[212] = fmt.Sprintf("%d,customer-17,12.5O", first+211)
	case 1:
		for line, rest := range map[int]string{88: "Whisk,two,6.10", 1240: "Kettle,one,34.90", 3017: "Colander,1,-12.00", 5120: "Ladle,3,-8.25", 7764: "Whisk,2,0.00"} {
			orders[line] = fmt.Sprintf("%d,%s", first+line-1, rest)
		}
	}
	var err error
	for name, lines := range map[string][]string{"orders": orders, "payments": payments, "stock": stock} {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, "in", name+"-"+day+".csv"), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	return err
}
