package mysql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner/connector/sql"
)

var quoted = regexp.MustCompile(`^(?s:(?:#|--(?:[ \t\r]|$))[^\n]*|--\n|/\*.*?(?:\*/|$)|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|` + "`[^`]*`?)")

func opaque(text string) int {
	if text == "" || !strings.ContainsRune("#-/'\"`", rune(text[0])) {
		return 0
	}
	return len(quoted.FindString(text))
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// committing are the verbs of the manual's page "Statements That Cause an Implicit Commit".
var committing = []string{
	"ALTER", "ANALYZE", "CACHE", "CHECK", "CREATE", "DROP", "FLUSH", "GRANT", "INSTALL", "LOCK",
	"OPTIMIZE", "RENAME", "REPAIR", "RESET", "REVOKE", "TRUNCATE", "UNINSTALL", "UNLOCK",
}

func (*driver) Syntax() sql.Syntax {
	return sql.Syntax{
		Quote: quote, Opaque: opaque,
		Placeholder: func(int) string { return "?" },
		Commits: func(tokens []string) bool {
			return slices.Contains(committing, tokens[0]) && !slices.Contains(tokens[:min(4, len(tokens))], "TEMPORARY")
		},
		OpensBody: func(tokens []string) bool {
			return tokens[0] == "CREATE" && tokens[len(tokens)-1] == "BEGIN" && slices.ContainsFunc(tokens, func(token string) bool {
				return token == "PROCEDURE" || token == "FUNCTION" || token == "TRIGGER" || token == "EVENT"
			})
		},
	}
}
