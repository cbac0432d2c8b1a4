package storage

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Path is an evaluated template. It remembers which text was inserted, because
// that text may neither leave the volume nor act as a pattern.
type Path []Part

// Part is a run of a [Path]'s text.
type Part struct {
	Text     string
	Inserted bool
}

// Literal returns a path with nothing inserted.
func Literal(text string) Path { return Path{{Text: text}} }

func (p Path) String() string {
	var text strings.Builder
	for _, part := range p {
		text.WriteString(part.Text)
	}
	return text.String()
}

// IsPattern reports whether the path's own text holds a wildcard.
func (p Path) IsPattern() bool {
	return slices.ContainsFunc(p, func(part Part) bool { return !part.Inserted && strings.ContainsAny(part.Text, "*?[") })
}

// IsDirectory reports whether the path ends with a slash.
func (p Path) IsDirectory() bool { return strings.HasSuffix(filepath.ToSlash(p.String()), "/") }

var wildcards = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", `\`, `[\\]`)

// Escape returns a pattern that matches only a text.
func Escape(text string) string { return wildcards.Replace(text) }

// glob returns the path as a pattern in which inserted text matches only itself,
// and the extension matches in any letter case.
func (p Path) glob() (string, error) {
	var text strings.Builder
	for _, part := range p {
		if part.Inserted {
			part.Text = wildcards.Replace(part.Text)
		}
		text.WriteString(part.Text)
	}
	pattern := filepath.Clean(text.String())
	if _, err := filepath.Match(pattern, ""); err != nil {
		return "", fmt.Errorf("%s is not a valid pattern; write a literal [ as [[]", p)
	}
	if !strings.ContainsAny(escapes.Replace(pattern), "*?[") {
		return pattern, nil // It names one file.
	}
	return extension.ReplaceAllStringFunc(pattern, inAnyCase), nil
}

var (
	escapes   = strings.NewReplacer("[*]", "", "[?]", "", "[[]", "", `[\\]`, "")
	extension = regexp.MustCompile(`(?i)\.[a-z0-9]+(\.gz|\.zst|\.zip)?(\.pgp|\.gpg|\.asc)?$`)
)

// inAnyCase turns .csv into .[cC][sS][vV].
func inAnyCase(text string) string {
	var pattern strings.Builder
	for _, c := range text {
		if unicode.IsLetter(c) {
			fmt.Fprintf(&pattern, "[%c%c]", unicode.ToLower(c), unicode.ToUpper(c))
		} else {
			pattern.WriteRune(c)
		}
	}
	return pattern.String()
}

// matchesElement matches a name within a directory. As in a shell, a wildcard
// does not match a leading dot. Nothing matches what is not yet published.
func matchesElement(pattern, name string) bool {
	hidden := strings.HasPrefix(name, hiddenPrefix) || strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".")
	matches, _ := filepath.Match(pattern, name)
	return matches && !hidden
}

// Folder returns the directory, with its final slash, that holds all that the path can match.
func (p Path) Folder() string {
	var text strings.Builder
	for _, part := range p {
		if wildcard := strings.IndexAny(part.Text, "*?["); wildcard >= 0 && !part.Inserted {
			text.WriteString(part.Text[:wildcard])
			break
		}
		text.WriteString(part.Text)
	}
	folder, _ := filepath.Split(text.String())
	return folder
}

// dated matches an inserted date, time or number.
var dated = regexp.MustCompile(`^\d[\d\-_/:.TWZ+]*$`)

// undated returns the part of [Path.Folder] that is the same from day to day.
// What lies below it may be made only when the first file arrives.
func (p Path) undated() string {
	if at := slices.IndexFunc(p, func(part Part) bool { return part.Inserted && dated.MatchString(part.Text) }); at >= 0 {
		return p[:at].Folder()
	}
	return p.Folder()
}

// Pattern matches the addresses of files, whether they exist or not.
type Pattern string

// Under returns the pattern of the path's files, given the address of its [Path.Folder].
func (p Path) Under(folder string) (Pattern, error) {
	var rest Path
	skip := len(p.Folder())
	for _, part := range p {
		cut := min(skip, len(part.Text))
		rest, skip = append(rest, Part{part.Text[cut:], part.Inserted}), skip-cut
	}
	pattern, err := rest.glob()
	return Pattern(wildcards.Replace(strings.TrimSuffix(folder, "/")) + "/" + filepath.ToSlash(pattern)), err
}

// Matches reports whether a listing of the pattern would hold a file at an address.
func (p Pattern) Matches(address string) bool {
	return slices.EqualFunc(strings.Split(string(p), "/"), strings.Split(address, "/"), matchesElement)
}
