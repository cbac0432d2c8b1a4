package product_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/manual"
)

var (
	yamlBlock   = regexp.MustCompile("(?ms)^ *```ya?ml[^\n]*\n(.*?)^ *```$")
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// pages returns the Markdown files at the root and in docs.
func pages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob(testenv.Root(t, "*.md"))
	require.NoError(t, err)
	require.NoError(t, filepath.WalkDir(testenv.Root(t, "docs"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			found = append(found, path)
		}
		return err
	}))
	return found
}

// links returns a page's relative links, each as a file's path and perhaps "#" and an anchor.
func links(t *testing.T, page string) (targets []string) {
	t.Helper()
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(manual.Read(t, page).Text, ""), "")
	for _, found := range link.FindAllStringSubmatch(prose, -1) {
		if strings.HasPrefix(found[1], "#") {
			targets = append(targets, page+found[1])
		} else {
			targets = append(targets, filepath.Join(filepath.Dir(page), found[1]))
		}
	}
	return targets
}

// anchors returns those that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, found := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(manual.Read(t, page).Text, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkInTheDocsResolves(t *testing.T) {
	known := map[string][]string{}
	for _, page := range pages(t) {
		known[page] = anchors(t, page)
	}
	for page := range known {
		for _, target := range links(t, page) {
			file, anchor, _ := strings.Cut(target, "#")
			_, err := os.Stat(file)
			assert.NoError(t, err, page)
			assert.True(t, anchor == "" || slices.Contains(known[file], anchor), "%s links to %s, which is no heading", page, target)
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index := testenv.Root(t, "docs", "README.md")
	listed := links(t, index)
	for _, page := range pages(t) {
		if page != index && filepath.Dir(page) != testenv.Root(t) {
			assert.True(t, slices.Contains(listed, page), "docs/README.md does not list %s", page)
		}
	}
}

func TestTheTutorialUpToTheCluster(t *testing.T) {
	page := manual.Read(t, testenv.Root(t, "docs", "tutorial.md"))
	local, _, found := strings.Cut(page.Text, "## 5. Run it on a cluster")
	require.True(t, found)
	page.Text = local
	dir := page.Follow(t)
	assert.Equal(t, "2026-03-02 4 682.50; 2026-03-03 4 682.50",
		column(t, dir.Path+"/shop.db", "SELECT format('%s %d %.2f', day, count(*), sum(worth)) FROM stock GROUP BY day"))
}

func TestThePageOnMainframeRecords(t *testing.T) {
	manual.Read(t, testenv.Root(t, "docs", "reference", "mainframe.md")).Follow(t)
}

func TestEverySampleIsValid(t *testing.T) {
	binary.In(t).Command("validate", "-f", testenv.Root(t, "config", "samples")).Exits(0)
}

func isPartOfAJob(fragment string) bool {
	parts := []any{&v1alpha1.BatchJob{}, &v1alpha1.BatchJobSpec{}, &v1alpha1.Step{}, &[]v1alpha1.Step{}}
	return slices.ContainsFunc(parts, func(part any) bool { return yaml.UnmarshalStrict([]byte(fragment), part) == nil })
}

func TestEveryObjectInTheDocsIsValid(t *testing.T) {
	var objects int
	for _, page := range pages(t) {
		text := manual.Read(t, page).Text
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(text, -1) {
			block := text[at[2]:at[3]]
			if !strings.Contains(block, "apiVersion:") {
				assert.True(t, isPartOfAJob(block), "%s shows fields that no BatchJob has:\n%s", page, block)
				continue
			}
			objects++
			t.Run(filepath.Base(page), func(t *testing.T) {
				// Blank lines in place of the prose give mistakes the page's line numbers.
				dir := binary.In(t)
				dir.Write(filepath.Base(page), strings.Repeat("\n", strings.Count(text[:at[2]], "\n"))+block)
				dir.Command("validate", "-f", filepath.Base(page)).Exits(0)
			})
		}
	}
	require.NotZero(t, objects)
}
