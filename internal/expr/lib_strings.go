package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/operators"

	"github.com/tranche-dev/tranche/runner/record"
)

func (l library) addStrings() {
	text, number := record.String, record.Int
	l.add("upperAscii", text, changeCase('a', 'A', nil), text)
	l.add("lowerAscii", text, changeCase('A', 'a', nil), text)
	l.add("upper", text, changeCase('a', 'A', strings.ToUpper), text)
	l.add("lower", text, changeCase('A', 'a', strings.ToLower), text)
	for name, change := range map[string]func(string) string{"trim": strings.TrimSpace, "reverse": reverseText} {
		l.add(name, text, total(func(a arguments) record.Value { return record.StringValue(change(a[0].Text())) }), text)
	}
	for name, test := range map[string]func(s, part string) bool{
		"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
	} {
		l.add(name, record.Bool, total(func(a arguments) record.Value {
			return record.BoolValue(test(a[0].Text(), a[1].Text()))
		}), text, text)
	}
	for name, cut := range map[string]func(s, part string) string{"trimPrefix": strings.TrimPrefix, "trimSuffix": strings.TrimSuffix} {
		l.add(name, text, total(func(a arguments) record.Value { return record.StringValue(cut(a[0].Text(), a[1].Text())) }), text, text)
	}
	l.add(operators.Add, text, total(func(a arguments) record.Value { return record.StringValue(a[0].Text() + a[1].Text()) }), text, text)
	l.add("size", number, total(func(a arguments) record.Value { return characters(a[0].Text()) }), text)
	l.add("indexOf", number, position(strings.Index), text, text)
	l.add("lastIndexOf", number, position(strings.LastIndex), text, text)
	l.add("charAt", text, charAt, text, number)
	l.add("substring", text, substring, text, number)
	l.add("substring", text, substring, text, number, number)
	l.add("left", text, left, text, number)
	l.add("right", text, right, text, number)
	l.add("padLeft", text, pad(func(s, fill string) string { return fill + s }), text, number, text)
	l.add("padRight", text, pad(func(s, fill string) string { return s + fill }), text, number, text)
	l.add("replace", text, replace, text, text, text)
	l.add("replace", text, replace, text, text, text, number)
	l.add("split", record.List, split, text, text)
	l.add("split", record.List, split, text, text, number)
	l.add("join", text, join, record.List)
	l.add("join", text, join, record.List, text)
}

// changeCase shifts the letters of ASCII, and leaves a text with others to whole, if that is set.
func changeCase(from, to byte, whole func(string) string) implementation {
	const letters = 26
	var shifted [256]byte
	for i := range shifted {
		if shifted[i] = byte(i); byte(i)-from < letters {
			shifted[i] += to - from
		}
	}
	return func(f *frame, a arguments) (record.Value, error) {
		var buffer [64]byte
		var all, changed byte
		text := append(buffer[:0], a[0].Text()...)
		for i, c := range text {
			text[i], all, changed = shifted[c], all|c, changed|(c^shifted[c])
		}
		switch {
		case all >= utf8.RuneSelf && whole != nil:
			return record.StringValue(whole(a[0].Text())), nil
		case changed == 0:
			return record.StringValue(a[0].Text()), nil
		}
		return record.StringValue(f.texts.String(text)), nil
	}
}

func reverseText(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func characters(s string) record.Value { return record.IntValue(int64(utf8.RuneCountInString(s))) }

func position(find func(s, part string) int) implementation {
	return total(func(a arguments) record.Value {
		if i := find(a[0].Text(), a[1].Text()); i >= 0 {
			return characters(a[0].Text()[:i])
		}
		return record.IntValue(-1)
	})
}

// cutAt splits s after n characters, or at its nearer end.
func cutAt(s string, n int64) (head, tail string) {
	for i := range s {
		if n <= 0 {
			return s[:i], s[i:]
		}
		n--
	}
	return s, ""
}

func slice(s string, from, to int64) (record.Value, error) {
	if size := characters(s).Int(); from < 0 || from > to || to > size {
		return record.Value{}, fmt.Errorf("there is no range %d to %d in %d characters", from, to, size)
	}
	head, _ := cutAt(s, to)
	_, part := cutAt(head, from)
	return record.StringValue(part), nil
}

func substring(_ *frame, a arguments) (record.Value, error) {
	if len(a) == 3 {
		return slice(a[0].Text(), a[1].Int(), a[2].Int())
	}
	return slice(a[0].Text(), a[1].Int(), characters(a[0].Text()).Int())
}

func charAt(_ *frame, a arguments) (record.Value, error) {
	return slice(a[0].Text(), a[1].Int(), min(a[1].Int()+1, characters(a[0].Text()).Int()))
}

func left(_ *frame, a arguments) (record.Value, error) {
	head, _ := cutAt(a[0].Text(), a[1].Int())
	return record.StringValue(head), nil
}

func right(_ *frame, a arguments) (record.Value, error) {
	_, tail := cutAt(a[0].Text(), characters(a[0].Text()).Int()-max(a[1].Int(), 0))
	return record.StringValue(tail), nil
}

func pad(attach func(s, fill string) string) implementation {
	return func(f *frame, a arguments) (record.Value, error) {
		s, fill := a[0].Text(), a[2].Text()
		if utf8.RuneCountInString(fill) != 1 {
			return a[0], errors.New("pad with exactly one character")
		}
		count := max(min(max(a[1].Int(), 0), 1<<40)-characters(s).Int(), 0)
		if err := f.spend(int(count) * len(fill)); err != nil {
			return a[0], err
		}
		return record.StringValue(attach(s, strings.Repeat(fill, int(count)))), nil
	}
}

// limit is the optional count at a[i]. Without one there is no limit.
func limit(a arguments, i int) int {
	if i < len(a) {
		return int(a[i].Int())
	}
	return -1
}

func replace(f *frame, a arguments) (record.Value, error) {
	s, old, with := a[0].Text(), a[1].Text(), a[2].Text()
	if err := f.spend(strings.Count(s, old) * len(with)); err != nil {
		return a[0], err
	}
	return record.StringValue(strings.Replace(s, old, with, limit(a, 3))), nil
}

func split(f *frame, a arguments) (record.Value, error) {
	s, separator := a[0].Text(), a[1].Text()
	if err := f.spend(strings.Count(s, separator) * record.Value{}.Weight()); err != nil {
		return a[0], err
	}
	return record.ListValue(each(strings.SplitN(s, separator, limit(a, 2)), record.StringValue)), nil
}

func join(f *frame, a arguments) (record.Value, error) {
	var separator string
	if len(a) == 2 {
		separator = a[1].Text()
	}
	if err := f.spend(len(a[0].List()) * len(separator)); err != nil {
		return a[0], err
	}
	return record.StringValue(strings.Join(each(a[0].List(), record.Value.Text), separator)), nil
}
