package http

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector/document"
	"github.com/tranche-dev/tranche/runner/record"
)

// pager finds pages by token: a number, a cursor or a URL. The first page's is empty.
type pager struct {
	options.Paging
	base      *url.URL
	firstPath string
}

// CheckPaging finds the settings that would do nothing.
func CheckPaging(p *options.Paging) error {
	switch {
	case p == nil:
	case p.Cursor != "" && p.Next == "":
		return errors.New("cursor needs next, the cursor's place in a reply")
	case p.First != nil && p.Next != "":
		return errors.New("first goes with page or offset")
	}
	return nil
}

func (p pager) counts() bool { return p.Page != "" || p.Offset != "" }

func (p pager) number(token string) int {
	number, err := strconv.Atoi(token)
	switch {
	case err == nil:
		return number
	case p.First != nil:
		return int(*p.First)
	case p.Page != "":
		return 1
	}
	return 0
}

// locate returns a page's URL, given the first one's.
func (p pager) locate(first *url.URL, token string) (*url.URL, error) {
	if p.counts() {
		token = strconv.Itoa(p.number(token))
	}
	target, added := *first, url.Values{string(p.Page + p.Offset + p.Cursor): {token}}.Encode()
	if token == "" {
		return first, nil
	} else if !p.counts() && p.Cursor == "" {
		if rest, below := strings.CutPrefix(token, belowBase); below {
			token = "/." + p.base.EscapedPath() + rest
		}
		next, err := first.Parse(token)
		if err != nil {
			return nil, errors.New("the saved link to the next page is not a URL")
		}
		target, added = *next, spell(p.base.RawQuery)
	}
	target.RawQuery = strings.Trim(target.RawQuery+"&"+added, "&")
	return &target, nil
}

var (
	link     = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^<"])*)`)
	relation = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"(?:[^"]*\s)?next(?:\s[^"]*)?"|next\s*(?:[;,]|$))`)
)

// next returns the token of the page after this one, or "" at the end.
func (p pager) next(at *url.URL, token string, reply Reply, body record.Value, items int) (string, error) {
	switch {
	case p.counts() && items == 0: // A short page is not the end: servers cap sizes silently.
		return "", nil
	case p.Page != "":
		return strconv.Itoa(p.number(token) + 1), nil
	case p.Offset != "":
		return strconv.Itoa(p.number(token) + items), nil
	case p.Next != "":
		value, _ := document.Find(body, string(p.Next))
		if p.Cursor != "" || value.Text() == "" {
			return value.Text(), nil
		}
		return p.relative(at, value.Text())
	}
	for _, match := range link.FindAllStringSubmatch(strings.Join(reply.Header.Values("Link"), ","), -1) {
		if relation.MatchString(match[2]) {
			return p.relative(at, match[1])
		}
	}
	return "", nil
}

// moreKey matches the keys by which APIs announce another page.
var moreKey = regexp.MustCompile(`(?i)^(?:(?:@odata\.)?next[-_]?(?:page)?[-_]?(?:url|uri|link|cursor|token|offset)?|has[-_]?(?:more|next[-_]?(?:page)?))$`)

// checkSingle refuses to end at a first page that announces more in a way that the paging overlooks.
func (p pager) checkSingle(body record.Value) error {
	if _, found := document.Find(body, string(p.Next)); found || p.counts() {
		return nil
	}
	if place := announcement(body); place != "" {
		return fmt.Errorf("the reply's %q announces more pages, which would be left unread; set paging to follow them", place)
	}
	return nil
}

// announcement returns the place of such a key with a value, outside any array.
func announcement(in record.Value) string {
	if in.Type() != record.Object {
		return ""
	}
	for i, field := range in.Object().Schema.Fields() {
		value := in.Object().Values[i]
		if moreKey.MatchString(field.Name) && !slices.Contains([]string{"", "0", "-1", "false", "{}"}, value.Text()) {
			return field.Name
		} else if place := announcement(value); place != "" {
			return field.Name + "." + place
		}
	}
	return ""
}

// belowBase stands for the connection's path in a saved link.
const belowBase = "*"

// relative strips a link of what the connection gives, since that may be secret and the link is saved.
func (p pager) relative(at *url.URL, link string) (string, error) {
	next, err := at.Parse(link)
	if err != nil {
		return "", errors.New("the link to the next page is not a URL; if it is a cursor, set paging.cursor")
	} else if next.Scheme != at.Scheme || !strings.EqualFold(next.Host, at.Host) {
		return "", fmt.Errorf("the next page is on %s://%s, which would get the connection's credentials", next.Scheme, next.Host)
	}
	own := p.base.Query()
	query := "?" + strings.Join(slices.DeleteFunc(strings.Split(next.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		return own.Has(name)
	}), "&")
	if next.Path == p.firstPath {
		return query, nil
	}
	if rest, below := strings.CutPrefix(next.EscapedPath(), p.base.EscapedPath()); below && len(p.base.Path) > 1 {
		return belowBase + rest + query, nil
	}
	return "/." + next.EscapedPath() + query, nil // The dot keeps //host a path.
}
