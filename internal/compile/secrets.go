package compile

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner/storage"
)

const (
	redacted = "***"
	// Hiding a shorter text wherever it occurs would garble every message, and show what it is.
	shortestPassword = 4
	// Shorter parts of a secret URL's path and query are words such as api or disable.
	shortestToken = 12
)

var userInfo = regexp.MustCompile(`(://[^\s:/@]*:)\S*@`)

// moreHosts matches all but the first of a replica set's or Kafka cluster's hosts, which no URL parser expects.
var moreHosts = regexp.MustCompile(`^((?:mongodb|kafkas?)://(?:[^/]*@)?[^/@,]*),[^/@?]*([/?]|$)`)

// secrets are the values that must not reach logs, status or rejects. Connectors
// keep them out of their errors; this catches what servers and programs echo.
type secrets struct {
	mu     sync.RWMutex
	values []string
}

func (s *secrets) add(shortest int, values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if len(value) >= shortest && !slices.Contains(s.values, value) {
			s.values = append(s.values, value)
		}
	}
	// The longest go first, so that no part of one is left when it contains another.
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// addURL hides a URL's password and, if it is a web address from a Secret, the
// tokens that a webhook carries in its user name, path and query.
func (s *secrets) addURL(address string, fromSecret bool) {
	parsed, err := url.Parse(moreHosts.ReplaceAllString(address, "$1$2"))
	if err != nil {
		s.add(shortestPassword, address)
		return
	}
	password, _ := parsed.User.Password()
	passwords := []string{password}
	for name, values := range parsed.Query() {
		name = strings.ToLower(name)
		if strings.HasSuffix(name, "password") || name == "authmechanismproperties" {
			passwords = append(passwords, values...)
		}
	}
	for _, value := range passwords {
		s.add(shortestPassword, value, url.QueryEscape(value), url.User(value).String())
	}
	if !fromSecret || !strings.HasPrefix(parsed.Scheme, "http") {
		return
	}
	s.add(shortestToken, append(strings.Split(parsed.Path, "/"), parsed.User.Username())...)
	for _, values := range parsed.Query() {
		s.add(shortestToken, values...)
	}
}

var (
	// harmless matches the settings that a Secret holds for convenience, and that messages need.
	harmless = regexp.MustCompile(`REGION|ENDPOINT|_ACCOUNT$|BUCKET|HOST_KEY$`)
	// innerSecret matches the secret part of a connection string or a shared access signature.
	innerSecret = regexp.MustCompile(`(?i)(?:AccountKey|sig)=([^;&]+)`)
)

// addVariables hides a bucket's keys.
func (s *secrets) addVariables(entries map[string]string, fromSecret bool) {
	for key, value := range entries {
		if fromSecret && !harmless.MatchString(key) {
			s.add(shortestPassword, strings.TrimSpace(value))
		}
		for _, inner := range innerSecret.FindAllStringSubmatch(strings.TrimSpace(value), -1) {
			plain, _ := url.PathUnescape(inner[1])
			s.add(shortestToken, inner[1], plain, url.QueryEscape(plain))
		}
	}
}

func (s *secrets) redact(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, redacted)
	}
	if !strings.Contains(text, "@") {
		return text
	}
	return userInfo.ReplaceAllString(text, "${1}"+redacted+"@")
}

// longestSecretFile takes in passwords, tokens and keys. Larger files are data.
const longestSecretFile = 16 << 10

// newSecrets collects what the pod was given from Secrets, which the job's programs may print.
func newSecrets(pod v1alpha1.Pod, volumes storage.Volumes) *secrets {
	s := &secrets{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		fromSecret := func(v corev1.EnvVar) bool {
			return v.Name == name && v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil
		}
		if strings.HasPrefix(name, v1alpha1.MaskedEnvPrefix) || slices.ContainsFunc(pod.Env, fromSecret) {
			s.add(shortestPassword, strings.TrimSpace(value))
		}
	}
	for _, mount := range pod.VolumeMounts {
		if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && holdsSecret(&v) }) {
			s.addFiles(volumes.OnDisk(mount.MountPath))
		}
	}
	return s
}

func holdsSecret(volume *corev1.Volume) bool {
	return volume.Secret != nil || volume.Projected != nil &&
		slices.ContainsFunc(volume.Projected.Sources, func(source corev1.VolumeProjection) bool { return source.Secret != nil })
}

// addFiles passes over what it cannot read, since no program in the pod can either.
func (s *secrets) addFiles(root string) {
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= longestSecretFile {
			content, _ := os.ReadFile(path) //nolint:gosec // The kubelet fills this directory, and it is read-only.
			s.add(shortestPassword, strings.TrimSpace(string(content)))
			// Programs are logged a line at a time.
			for line := range strings.Lines(string(content)) {
				s.add(shortestToken, strings.TrimSpace(line))
			}
		}
		return nil
	})
}
