package local

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// command has the part of this one that names the job and its surroundings. A URL that may
// hold a secret stands as a variable, and so does any other that is to be stored.
func (l *localRun) command(stored bool) localstate.Command {
	words := append([]string{"run"}, l.options.args...)
	for _, file := range l.options.files {
		words = append(words, "-f", file)
	}
	for _, volume := range l.options.volumes {
		words = append(words, "--volume", volume)
	}
	if l.options.state != defaultState {
		words = append(words, "--state", l.options.state)
	}
	line := []string{l.Program, view.ShellWords(words...)}
	dir, _ := os.Getwd() // Without it, the web view cannot find the files, and says so.
	setting := &localstate.Setting{Dir: dir, Args: l.options.args, Files: l.options.files, Volumes: l.options.volumes, Connections: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(l.connectionFlags)) {
		flag, address := view.ShellWords(name+"="+l.connectionFlags[name]), l.connectionFlags[name]
		if !strings.HasPrefix(address, "sqlite:") && !strings.HasPrefix(address, "file:") && (stored || mayHoldSecret(address)) {
			flag, address = fmt.Sprintf(`%s="${%s:?}"`, name, localstate.URLVariable(name)), ""
		}
		line, setting.Connections[name] = append(line, "--connection", flag), address
	}
	return localstate.Command{Wiring: strings.Join(line, " "), KeepsRejects: definition.KeepsRejects(&l.job.Value.Spec), Setting: setting}
}

func mayHoldSecret(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return true
	}
	_, hasPassword := parsed.User.Password()
	query := parsed.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return name == "sslmode" || name == "sslrootcert" || name == "host"
	})
	return hasPassword || len(query) > 0 || strings.HasPrefix(parsed.Scheme, "http") && (parsed.User != nil || len(parsed.Path) > 1)
}

// commandsOf returns those that work on an instance, given a command that ran it.
func commandsOf(ran localstate.Command, id string, parameters runner.Parameters) view.Commands {
	own, anew := ran.Wiring+" --instance "+id, ran.Wiring
	for _, parameter := range parameters {
		anew += " -p " + view.ShellWords(parameter.Name+"="+parameter.Value)
	}
	commands := view.Commands{
		Again: own, Resume: own, Watch: own, Anew: anew + " --instance-key after-" + id[:min(len(id), 8)], Resuming: "resume it",
	}
	if ran.KeepsRejects {
		commands.Rejects = own + " --rejects"
	}
	return commands
}

// commands are those that follow this one, which has worked on an instance.
func (l *localRun) commands(id string, parameters runner.Parameters) view.Commands {
	o, this := l.options, l.command(false)
	var request []string
	for _, parameter := range o.parameters {
		request = append(request, "-p", parameter)
	}
	for _, flag := range [][2]string{{"--instance-key", o.instanceKey}, {"--instance", o.instance}, {"--replay", o.replay}, {"--scheduled-time", o.scheduledTime}} {
		if flag[1] != "" {
			request = append(request, flag[:]...)
		}
	}
	if o.limit > 0 {
		request = append(request, "--limit", fmt.Sprint(o.limit))
	}
	for flag, given := range map[string]bool{"--abandon": o.abandon, "--undo": o.undo, "--rejects": o.rejects, "--dry-run": o.dryRun} {
		if given { // They exclude each other.
			request = append(request, flag)
		}
	}
	commands := commandsOf(this, id, parameters)
	commands.Again, commands.Resuming = strings.TrimSpace(this.Wiring+" "+view.ShellWords(request...)), "run the same command to resume"
	if o.restartFrom != "" {
		commands.RestartFrom = " --restart-from " + o.restartFrom
	}
	return commands
}
