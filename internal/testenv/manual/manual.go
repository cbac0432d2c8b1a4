// Package manual follows a page of the manual as its reader would.
//
// A code block with a file name after its language is saved under that name,
// and so is each file of the repository, other than a page, that the page links
// to. In a console block, a line that begins with "$ " is a command, and the
// lines after it are all that it prints besides its log. There "..." stands for
// any text, and neither durations nor runs of spaces are compared. A command
// must exit with 1 if it is shown to print FAILED, and otherwise with 0.
package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

var (
	block    = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")
	fileLink = regexp.MustCompile(`\]\((\.\./[^)]+\.(?:yaml|py))\)`)
	command  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	logLine  = regexp.MustCompile(`(?m)^time=.*\n`)
	realRun  = regexp.MustCompile(`(?s)\btranche run (.*?)(?: [|>].*| 2>.*)?$`)
	noRun    = regexp.MustCompile(`--(dry-run|rejects|replay|undo|abandon|restart-from|confirm)\b`)
	duration = regexp.MustCompile(`(?m) in [0-9.hmµs]+$`)
	spaces   = regexp.MustCompile(` +`)
)

// Page is a page's place and text. Shorten the text to follow only a part.
type Page struct {
	Path, Text string
	// World, if set, describes all that the page's jobs can reach outside their directory.
	// Each "tranche run" is then done as a dry run first, which must change neither.
	World func() string
	// Program, if set, is the tranche command in place of the one built for the tests.
	Program string
}

// Read reads a page.
func Read(t *testing.T, path string) Page {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return Page{Path: path, Text: string(text)}
}

// Follow saves the page's files and runs its commands in a new directory, with env added to the environment.
func (p Page) Follow(t *testing.T, env ...string) binary.Dir {
	t.Helper()
	dir := binary.In(t)
	if p.Program != "" {
		dir = dir.Using(p.Program)
	}
	env = append(env, "PATH="+programs(t, dir)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	env = append(env, "PYTHONPATH="+testenv.Root(t, "bin", "counterparts"))
	for _, link := range fileLink.FindAllStringSubmatch(p.Text, -1) {
		dir.Write(filepath.Base(link[1]), Read(t, filepath.Join(filepath.Dir(p.Path), link[1])).Text)
	}
	require.Contains(t, p.Text, "```console\n$ ", "the page has nothing to run")
	shell := func(line string) *binary.Process {
		process := dir.Using("bash").Command("-e", "-o", "pipefail", "-c", "exec 2>&1\n"+line)
		process.Env = append(os.Environ(), env...)
		return process
	}
	rehearsed := 0
	for _, found := range block.FindAllStringSubmatch(p.Text, -1) {
		language, file, text := found[1], found[2], found[3]
		if file != "" {
			dir.Write(file, text)
		}
		if language != "console" {
			continue
		}
		outputs := command.Split(text, -1)[1:]
		for i, line := range command.FindAllStringSubmatch(text, -1) {
			t.Log(line[1])
			code := 0
			if strings.Contains(outputs[i], "FAILED") {
				code = 1
			}
			if flags := realRun.FindStringSubmatchIndex(line[1]); p.World != nil && flags != nil && !noRun.MatchString(line[1]) {
				dry := shell(line[1][:flags[3]] + " --dry-run").ChangesNothing(p.World)
				require.Contains(t, dry.Out.String(), " (dry run): ")
				if rehearsed++; rehearsed == 1 && code == 0 { // A later one meets the rows of the runs before it.
					dry.Exits(0)
				}
			}
			printed := shell(line[1]).Exits(code).Out.String()
			require.True(t, matches(outputs[i], printed), "%s shows:\n%s\nThe command printed:\n%s", p.Path, outputs[i], printed)
		}
	}
	require.True(t, p.World == nil || rehearsed > 0, "the page runs no job")
	return dir
}

// programs returns a directory with the programs that pages call by other names than this machine may have for them.
func programs(t *testing.T, dir binary.Dir) string {
	t.Helper()
	programs := t.TempDir()
	require.NoError(t, os.Symlink(dir.Command().Path, filepath.Join(programs, "tranche")))
	if python, err := exec.CommandContext(t.Context(), "python3", "-c", "import sys; print(sys.executable, end='')").Output(); err == nil {
		require.NoError(t, os.Symlink(string(python), filepath.Join(programs, "python")))
	}
	return programs
}

// matches reports whether a command printed what a page shows.
func matches(shown, printed string) bool {
	plain := func(text string) string {
		text = duration.ReplaceAllString(logLine.ReplaceAllString(text, ""), " in a while")
		return strings.TrimSpace(spaces.ReplaceAllString(text, " "))
	}
	pattern := strings.NewReplacer(`\.\.\.`+"\n", `.*`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(plain(shown)))
	return regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(plain(printed))
}

// Without returns the page without a section and its subsections.
func (p Page) Without(heading string) Page {
	level, _, _ := strings.Cut(heading, " ")
	before, rest, _ := strings.Cut(p.Text, "\n"+heading+"\n")
	if next := regexp.MustCompile(fmt.Sprintf(`(?m)^#{1,%d} `, len(level))).FindStringIndex(rest); next != nil {
		before += "\n" + rest[next[0]:]
	}
	p.Text = before
	return p
}
