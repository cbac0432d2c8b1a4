package localsource

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/load"
	"github.com/tranche-dev/tranche/internal/localstate"
)

var errNoSetting = errors.New("an earlier release ran this, and kept no note of its files; give its tranche run command once more")

// manifests reads jobs from the files that their commands named, again only once those have changed.
type manifests struct{ read sync.Map }

type loaded struct {
	stamp string
	set   *load.Set
	err   error
}

func (m *manifests) job(e *localstate.Entry) (*v1alpha1.BatchJob, error) {
	setting := e.Command.Setting
	if setting == nil {
		return nil, errNoSetting
	}
	var paths []string
	for _, name := range slices.Concat(setting.Files, slices.DeleteFunc(slices.Clone(setting.Args), func(arg string) bool { return !load.IsManifestName(arg) })) {
		if name == "-" || strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/") {
			return nil, errors.New("its manifest came from a pipe, and cannot be read again; give tranche run a file")
		}
		if !filepath.IsAbs(name) {
			name = filepath.Join(setting.Dir, name)
		}
		paths = append(paths, name)
	}
	key, stamp := strings.Join(paths, "\x00"), stampOf(paths)
	known, _ := m.read.Load(key)
	files, _ := known.(loaded)
	if known == nil || files.stamp != stamp {
		set, problems := load.Files(paths, strings.NewReader(""))
		files = loaded{stamp, set, problems.Err()}
		m.read.Store(key, files)
	}
	if files.err != nil {
		return nil, files.err
	}
	for _, job := range files.set.Jobs() {
		if job.Name == e.Job && (job.Value.Namespace == "" || job.Value.Namespace == e.Namespace) {
			return &job.Value, nil
		}
	}
	return nil, fmt.Errorf("BatchJob %s is no longer in %s", e.Job, strings.Join(paths, ", "))
}

// stampOf changes with the files, and with those in the folders among them.
func stampOf(paths []string) string {
	var stamp strings.Builder
	for _, path := range paths {
		names := []string{path}
		inside, _ := os.ReadDir(path) // Most are files.
		for _, entry := range inside {
			if load.IsManifestName(entry.Name()) {
				names = append(names, filepath.Join(path, entry.Name()))
			}
		}
		for _, name := range names {
			if info, err := os.Stat(name); err == nil {
				fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp.String()
}

// wiring returns the arguments with which a command found the job and its surroundings.
func (s *Source) wiring(e *localstate.Entry) ([]string, error) {
	setting := e.Command.Setting
	if setting == nil {
		return nil, errNoSetting
	}
	args := []string{"run", "--state=" + s.lister.Root, "--output=json", "--log-level=warn"}
	for _, file := range setting.Files {
		args = append(args, "--filename="+file)
	}
	for _, volume := range setting.Volumes {
		args = append(args, "--volume="+volume)
	}
	for _, name := range slices.Sorted(maps.Keys(setting.Connections)) {
		switch address, variable := setting.Connections[name], localstate.URLVariable(name); {
		case address != "":
			args = append(args, "--connection="+name+"="+address)
		case os.Getenv(variable) != "": // The command takes it from there, since other users can see its arguments.
			args = append(args, "--connection="+name)
		default:
			return nil, fmt.Errorf("the URL of the connection %s is not stored; start tranche ui with it in the variable %s", name, variable)
		}
	}
	return append(args, setting.Args...), nil
}
