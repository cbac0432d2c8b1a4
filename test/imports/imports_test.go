// Package imports_test holds each package to what it may depend on.
package imports_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
)

const module = "github.com/tranche-dev/tranche/"

// A rule applies to the packages that match it. Its patterns are regular
// expressions for whole paths, those of the project without the module's name.
type rule struct {
	packages string
	// imports are the only packages of the project that they may import.
	imports string
	// never are packages that they may not link, even through others.
	never string
}

const (
	thirdParty = `[^/]+\..*`
	kubernetes = `(sigs\.)?k8s\.io/.*`
	cel        = `cel\.dev/.*`
	cloud      = `github\.com/(minio|Azure)/.*|golang\.org/x/oauth2/google|github\.com/pkg/sftp`
	drivers    = `github\.com/(jackc|go-sql-driver|neo4j|rabbitmq|redis|valkey-io|gomodule)/.*|github\.com/twmb/franz-go/.*|` +
		`go\.mongodb\.org/.*|modernc\.org/.*|github\.com/wneessen/.*|runner/connector/sql/.+|` + cloud
	// What a runner can do without keeps its start quick and its memory low.
	heavy = `sigs\.k8s\.io/controller-runtime.*|k8s\.io/client-go/kubernetes|k8s\.io/client-go/kubernetes/.*|k8s\.io/apiserver/.*|` +
		`github\.com/google/go-containerregistry/.*|github\.com/stretchr/.*|testing`
	text    = `golang\.org/x/text/.*|internal/guess|internal/file/(textfile|header|lines|tree)`
	options = `api/v1alpha1/options`
	api     = `api/v1alpha1|` + options
)

// The layers, lowest first. docs/development.md shows them.
const (
	protocol = `internal/(failure|checkpoint|dryrun)`
	ledger   = protocol + `|internal/(ledger|attempt|graph)`
	features = ledger + `|internal/(history|resume|partition|podwork|inherit|filenotes)`
	engine   = features + `|runner`
	values   = engine + `|runner/record|internal/(guess|excerpt|jsonstring|rowcodec|scratch|words)|` + options
	storage  = values + `|runner/storage|runner/connector`
	// What connectors share. It links no driver, and each connector links only its own.
	shared     = storage + `|internal/(file|connect)/.*`
	connectors = shared + `|runner/connector/.*|internal/(transform|spill|rejects)`
	validation = connectors + `|runner/schedule|internal/(expr|catalog|definition|validate|load|instance|view|launch)|config/crd|` + api
	compiler   = validation + `|runner/(manifest|storage/bucket|storage/sftp)|internal/compile`
)

// The first rule that matches a package is the one that applies.
var rules = []rule{
	{packages: options, never: kubernetes},
	{packages: `api/v1alpha1`, imports: options, never: heavy},
	{packages: `runner/schedule`, never: kubernetes},

	{packages: protocol, imports: protocol, never: thirdParty},
	{packages: ledger, imports: ledger, never: thirdParty},
	{packages: features, imports: features, never: thirdParty},
	{packages: engine, imports: engine, never: thirdParty},
	{packages: `runner/(runnertest|ledger/file)`, imports: engine, never: kubernetes + "|" + cel},

	{packages: `internal/(excerpt|scratch|words)`, never: thirdParty},
	{packages: `internal/jsonstring`, imports: `internal/words`, never: thirdParty},
	{packages: `runner/record`, imports: engine + `|internal/(excerpt|jsonstring)`, never: kubernetes + "|" + cel},
	{packages: `internal/rowcodec`, imports: `runner|runner/record`, never: kubernetes + "|" + cel},
	{packages: `internal/expr`, imports: values, never: kubernetes},
	// Guessing looks at text, and so can open no file and know no reader.
	{packages: `internal/guess`, imports: `runner/record|` + options, never: kubernetes + "|" + cel},
	{packages: `runner/storage`, imports: engine + `|internal/scratch`, never: kubernetes + "|" + cel + "|" + cloud},
	{packages: `runner/storage/(bucket|sftp)`, imports: storage, never: kubernetes + "|" + cel},
	// A format that is not text, such as Parquet, must be able to use file lists and drop folders.
	{packages: `internal/file/fileset`, imports: shared, never: kubernetes + "|" + cel + "|" + drivers + "|" + text},
	{packages: shared, imports: shared, never: kubernetes + "|" + cel + "|" + drivers},
	{packages: connectors, imports: connectors, never: kubernetes + "|" + cel},

	{packages: validation, imports: validation, never: heavy + "|" + drivers},
	{packages: compiler, imports: compiler, never: heavy},

	{packages: `internal/cluster`, imports: validation, never: heavy + "|" + drivers},
	{packages: `internal/kubeledger`, imports: engine + `|internal/(view|cluster)|` + api, never: heavy},
	{packages: `internal/localstate`, imports: validation + `|runner/ledger/file`, never: heavy + "|" + drivers},
	{packages: `internal/tracing`, imports: `runner`, never: kubernetes},
	{packages: `internal/copybook`, imports: options + `|internal/excerpt`, never: kubernetes},
	{packages: `internal/draft`, imports: compiler + `|internal/copybook`, never: heavy},
	{packages: `internal/command/base`, imports: compiler, never: heavy},
	{packages: `internal/command/local`, imports: compiler + `|internal/(command/base|localstate|draft|tracing)`, never: heavy},
	{packages: `internal/command/remote`, imports: validation + `|internal/(command/base|cluster)`, never: heavy},
	{packages: `internal/command/pod`, imports: compiler + `|internal/(command/base|kubeledger|tracing)`, never: heavy},
	{packages: `internal/web/page`, imports: validation, never: heavy + "|" + drivers},
	{packages: `internal/web(/typegen)?`, imports: validation + `|internal/web/page`, never: heavy + "|" + drivers},
	{packages: `internal/web/localsource`, imports: validation + `|internal/(web|web/page|localstate)`, never: heavy + "|" + drivers},
	{packages: `internal/web/clustersource`, imports: validation + `|internal/(web|web/page|cluster)`, never: heavy + "|" + drivers},
	{packages: `internal/command/ui`, imports: `internal/(command/(base|remote)|cluster|web(/.*)?)`, never: heavy},
	{packages: `internal/command`, imports: `internal/(command/.*|view)|runner/manifest`, never: heavy},
	{packages: `runner/cli`, imports: `internal/command|runner/manifest`, never: heavy},
	{packages: `cmd/tranche`, imports: `runner/cli`, never: heavy},
	{packages: `internal/controller`, imports: validation, never: drivers},
	{packages: `cmd/operator`, imports: `internal/controller|` + api, never: drivers},

	{packages: `cmd/tranche-image|hack/release|config/crd/.*|internal/tarfile`, imports: `config/crd|internal/tarfile`},
	// An example is a user's program, and sees what one would.
	{packages: `examples(/.*)?`, imports: `runner(/.*)?|examples/.*|` + api},
	{packages: `(test|bench|internal/testenv)(/.*)?`, imports: `.*`},
}

func matches(pattern, path string) bool {
	return pattern != "" && regexp.MustCompile(`^(`+pattern+`)$`).MatchString(path)
}

// violations says how a package breaks its rule, given what it imports and links.
func violations(path string, imports, links []string) []string {
	at := slices.IndexFunc(rules, func(r rule) bool { return matches(r.packages, path) })
	if at < 0 {
		return []string{path + " has no rule"}
	}
	var found []string
	for _, imported := range imports {
		if own, ok := strings.CutPrefix(imported, module); ok && !matches(rules[at].imports, own) {
			found = append(found, path+" imports "+own)
		}
	}
	never := regexp.MustCompile(`^(` + rules[at].never + `)$`)
	for _, linked := range links {
		linked = strings.TrimPrefix(linked, module)
		if never.MatchString(linked) {
			return append(found, path+" links "+linked)
		}
	}
	return found
}

func TestEveryPackageKeepsToItsRule(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-tags", "services,e2e,conformance,chaos,proof,browser,gitops",
		"-f", `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`, "./...")
	list.Dir, list.Stderr = testenv.Root(t), t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	require.Contains(t, string(out), module+"runner;")

	for line := range strings.Lines(string(out)) {
		parts := strings.Split(line, ";")
		assert.Empty(t, violations(strings.TrimPrefix(parts[0], module), strings.Fields(parts[1]), strings.Fields(parts[2])))
	}
}

func TestRulesCatchWhatTheyForbid(t *testing.T) {
	for path, dependency := range map[string]string{
		"runner":                "golang.org/x/sync/errgroup",
		"api/v1alpha1/options":  "k8s.io/api/core/v1",
		"runner/record":         module + "runner/storage",
		"internal/file/fileset": "golang.org/x/text/encoding",
		"runner/connector/csv":  "cel.dev/cel-go/cel",
		"internal/validate":     "github.com/jackc/pgx/v5",
		"internal/controller":   module + "runner/manifest",
		"cmd/tranche":           "sigs.k8s.io/controller-runtime/pkg/client",
		"somewhere/new":         "fmt",
	} {
		assert.Len(t, violations(path, []string{dependency}, []string{dependency}), 1, "%s with %s", path, dependency)
	}
}
