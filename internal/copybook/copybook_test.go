package copybook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/copybook"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
)

var mainframe = copybook.Options{EBCDIC: true, Floats: options.HexFloat}

func outline(r copybook.Record) string {
	var all []string
	for _, f := range r.Fields {
		words := fmt.Sprintln(f.Name, f.Column, f.Type, f.Usage, f.Sign, strings.TrimPrefix(fmt.Sprint(f.Scale), "0"))
		all = append(all, strings.Join(strings.Fields(words), " "))
	}
	return fmt.Sprint(r.Length, ": ", strings.Join(all, ", "))
}

var layouts = map[string]string{
	"01 R. 05 A PIC X(3). 05 PIC X. 05 FILLER PIC 9. 05 B PICTURE IS S9(5)V99 USAGE IS COMPUTATIONAL-3.": "9: A 1-3, B 6-9 decimal Packed 2",
	"05 a pic 9(4) comp. 05 b pic s9(5) binary. 05 c pic s99 comp-5. 05 d comp-2.":                       "16: A 1-2 int Binary None, B 3-6 int Binary, C 7-8 int Binary, D 9-16 float HexFloat",
	"01 R SIGN LEADING SEPARATE. 05 A PIC S9. 05 B PIC 9. 05 G COMP-3. 10 C PIC S9(4).":                  "6: A 1-2 int Zoned LeadingSeparate, B 3-3 int Zoned None, C 4-6 int Packed",
	"01 R. 05 T OCCURS 2 TIMES INDEXED BY I. 10 A PIC X. 10 B PIC X OCCURS 2. 05 Z PIC X.":               "7: A-1 1-1, B-1-1 2-2, B-1-2 3-3, A-2 4-4, B-2-1 5-5, B-2-2 6-6, Z 7-7",
	"01 R. 05 FROM-A. 10 ID PIC X. 05 TO-A. 10 ID PIC X.":                                                "2: FROM-A-ID 1-1, TO-A-ID 2-2",
	"01 R. 05 A PIC X(4) VALUE 'A. B'. 88 OK VALUES 'X', 'PIC' THRU 'Z'. 05 B PIC 9(19).":                "23: A 1-4, B 5-23 decimal Zoned None",
	"01 R. 05 A PIC SVPP9. 05 B PIC 9PP. 05 C PIC -ZZ9.99. 05 D PIC $$,$$9.99CR. 05 E PIC 9.9.":          "23: A 1-1 decimal Zoned 3, B 2-2 int Zoned None -2, C 3-9 decimal Zoned LeadingSeparate 2, D 10-20, E 21-23 decimal",
	"01 R. 05 A PIC X(200)9(3). 05 FILLER PIC X OCCURS 1000.":                                            "1203: A 1-203",
}

func TestLayouts(t *testing.T) {
	for source, want := range layouts {
		described, err := copybook.Parse(source, mainframe)
		require.NoError(t, err, source)
		assert.Equal(t, want, outline(described))
	}
}

func TestACopybookIsReadAsPeopleSaveIt(t *testing.T) {
	labelled := func(lines ...string) (text string) {
		for i, line := range lines {
			text += fmt.Sprintf("%06d%-66sPAYREC%02d\r\n", 100*i, line, i)
		}
		return text + "\x1a"
	}
	for _, source := range []string{
		labelled(" 01 R.", "* 05 OLD PIC X.", "     05 A PIC X(2) VALUE 'A", "-    'B'.", "/", " EJECT", "     05 B PIC S9(3)", "          COMP-3."),
		"CHG1   01 R.\n           05 A PIC XX.\nCHG2       05 B PIC S999 COMP-3.",
		"* Gr\xf6\xdfe\n01 R. *> it's a record\n  05 A PIC XX.\n  05 B PIC S999, COMP-3.\n",
		"\t01 R.\r\t\t05 A\tPIC XX.\r\t\t05\u00a0B PIC S999 COMP-3.",
		"      01 R.\n         05 A PIC XX.\n         05 B PIC S999 COMP-3 .",
		"       01 R.\n           05 A PIC XX.\n           05 B PIC S999" + strings.Repeat(" ", 50) + "COMP-3.",
	} {
		described, err := copybook.Parse(source, mainframe)
		require.NoError(t, err, source)
		assert.Equal(t, "4: A 1-2, B 3-4 int Packed", outline(described), source)
	}
}

func TestAViewIsChosenByName(t *testing.T) {
	const source = "01 R. 05 A PIC X(4). 05 B REDEFINES A. 10 C PIC S9(3) COMP-3. 05 D PIC X."
	for view, want := range map[string]string{"a": "5: A 1-4, D 5-5", "B": "5: C 1-2 int Packed, D 5-5"} {
		described, err := copybook.Parse(source, copybook.Options{Views: []string{view}})
		require.NoError(t, err)
		assert.Equal(t, want, outline(described))
	}
	_, err := copybook.Parse(source, copybook.Options{Views: []string{"A", "D"}})
	assert.ErrorContains(t, err, `the view "D"`)
	_, err = copybook.Parse(source, copybook.Options{Views: []string{"A", "B"}})
	assert.ErrorContains(t, err, "B: it REDEFINES")
}

var refusals = map[string]string{
	"05 A PIC X.\n05 B REDEFINES A PIC 9.":                     "line 2: B: it REDEFINES the room of A",
	"01 H PIC X.\n01 D PIC X.":                                 "line 2: D: it is another record beside H",
	"05 N PIC 9.\n05 T PIC X OCCURS 1 TO 5 DEPENDING ON N.":    "line 2: T: OCCURS DEPENDING ON",
	"05 A PIC S9(4) COMP SYNC.":                                "A: SYNCHRONIZED",
	"05 A PIC N(4).":                                           `A: PIC "N(4)" cannot be read`,
	"05 A PIC 9(4) COMP-6.":                                    "A: USAGE COMP-6",
	"05 A POINTER.":                                            "A: USAGE POINTER",
	"05 A PIC 9(4) COMP-5.":                                    "A: COMP-5 is in the byte order",
	"05 A PIC 99 COMP.":                                        "set compiler",
	"05 A PIC X COMP-3.":                                       "does not go with its usage",
	"05 A PIC X.\nCOPY ADDRESS.":                               `line 2: COPY is not followed; put the text of "ADDRESS"`,
	"05 A PIC X\n05 B PIC X.":                                  "is a period missing",
	"05 A PIC X.\n88 OK VALUE 'Y'\n05 B PIC X.":                "line 2: the entry does not end",
	"05 A PIC X. 10 B PIC X.":                                  "inside A",
	"05 A PIC 9(39).":                                          "more than 38 digits",
	"05 A PIC X OCCURS 1001.":                                  "limit of 1000 fields",
	"05 G OCCURS 1000000. 10 OCCURS 1000000. 15 PIC X(99999).": "longer than the limit",
	"05 FILLER PIC X.":                                         "all of its items",
	"":                                                         "no record",
	strings.Repeat(" ", copybook.MaxBytes+1):                   "limit of 1 MiB",
}

func TestWhatCannotBeExpressedIsRefusedByName(t *testing.T) {
	for source, says := range refusals {
		_, err := copybook.Parse(source, copybook.Options{})
		assert.ErrorContains(t, err, says)
	}
}

func FuzzParse(f *testing.F) {
	for _, sources := range []map[string]string{layouts, refusals} {
		for source := range sources {
			f.Add(source[:min(len(source), 200)])
		}
	}
	f.Add("000100 01 R.\n000200     05 A PIC X VALUE 'A\n000300-    'B'.")
	f.Fuzz(func(t *testing.T, source string) {
		described, err := copybook.Parse(source, mainframe)
		if err != nil {
			return
		}
		end := 0
		for i := range described.Fields {
			var from, to int
			_, err := fmt.Sscanf(described.Fields[i].Column, "%d-%d", &from, &to)
			require.NoError(t, err)
			require.Greater(t, from, end, "fields follow one another")
			end, described.Fields[i].Name = to, options.FieldName(fmt.Sprint("f", i))
		}
		_, err = fixed.Schema(options.FixedReader{Input: options.Input{Fields: described.Fields}, RecordLength: int32(described.Length)})
		require.NoError(t, err, "the reader takes them")
	})
}
