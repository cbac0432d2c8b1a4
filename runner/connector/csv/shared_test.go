package csv_test

import (
	"encoding/json"
	"math/big"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner/record"
)

func TestSpectrum(t *testing.T) {
	dir := testenv.Shared(t, "data/csv-spectrum")
	names, err := filepath.Glob(filepath.Join(dir, "csvs", "*.csv"))
	require.NoError(t, err)
	require.Len(t, names, 11)
	for _, name := range names {
		got := readFrom(t, reader{Path: options.Path(name)}, nil)
		require.NoError(t, got.err, name)
		text, err := json.Marshal(got.items)
		require.NoError(t, err)
		assert.JSONEq(t, testenv.ReadFile(t, filepath.Join(dir, "json", strings.TrimSuffix(filepath.Base(name), "csv")+"json")), string(text), name)
	}
}

func TestPublishedFiles(t *testing.T) {
	no, grouped := new(false), &options.Numbers{Thousands: ","}
	players := fields("id", "last", "first", "position", "birthYear:int", "debutYear:int")
	trades := fields("isin", "quantity:int", "price:decimal", "customer")
	games := fields("id", "year:int", "team", "week:int", "opponent", "completes:int", "attempts:int", "passingYards:int", "passingTd:int",
		"interceptions:int", "rushes:int", "rushYards:int", "receptions:int", "receptionYards:int", "totalTd:int")
	for _, test := range []struct {
		options    reader
		good, bad  int
		field, sum string
		// first is part of the first record.
		first string
	}{
		{reader{Path: "spring-batch/football/player.csv", Header: no, Fields: players}, 4320, 0, "birthYear", "8451374", ""},
		{reader{Path: "spring-batch/football/games.csv", Header: no, Fields: games}, 56377, 0, "passingYards", "1320538", ""},
		{reader{Path: "spring-batch/football/player-containsBadRecords.csv", Header: no, Fields: players}, 16, 4, "", "", ""},
		{reader{Path: "spring-batch/trade/trades-delimited.txt", Header: no, Fields: trades}, 5, 0, "price", "361.88", ""},
		{reader{Path: "spring-batch/trade/trades-one-bad.txt", Header: no, Fields: trades}, 8, 1, "quantity", "4299", ""},
		{reader{Path: "spring-batch/file/delimited*.csv", Header: no}, 8, 0, "column2", "360", ""},
		{reader{Path: "datahub/constituents-financials.csv"}, 503, 0, "Market Cap", "68622870775993", ""},
		{reader{Path: "datahub/constituents-financials.csv", Fields: fields("price:decimal")}, 503, 0, "price", "111228.320", ""},
		{reader{Path: "datahub/country-codes.csv"}, 249, 0, "ISO3166-1-numeric", "108025", ""},
		{reader{Path: "vega-datasets/unemployment.tsv"}, 3218, 0, "rate", "289.347", ""},
		{reader{Path: "fivethirtyeight/bad-drivers.csv"}, 51, 0, "Car Insurance Premiums ($)", "45234.84", ""},
		{reader{Path: "fivethirtyeight/avengers.csv", Encoding: "latin1"}, 173, 0, "Appearances", "71631", `Henry Jonathan \"Hank\" Pym`},
		{reader{Path: "fivethirtyeight/ahca_polls.csv", Encoding: "latin1"}, 15, 0, "Favor", "425", ""},
		{reader{Path: "fivethirtyeight/cabinet-turnover.csv"}, 379, 0, "", "", `{"president":`},
		{reader{Path: "fivethirtyeight/cabinet-turnover.csv", Fields: fields("length:int")}, 364, 15, "length", "362411", ""},
		{reader{Path: "messytables/utf-16le_encoded.csv", Trim: true}, 327, 0, "", "", `"Enfield PCT"`},
		{
			reader{Path: "messytables/utf-16le_encoded.csv", Numbers: grouped, Fields: fields("Total_informal_admissions:int")},
			327, 0, "Total_informal_admissions", "434149", "",
		},
		{reader{Path: "messytables/spanish_chars.csv", Encoding: "latin1", FooterLines: new(int32(1))}, 114, 0, "", "", `"229,932.50"`},
		{reader{Path: "bundeswahlleiter/btw21_strukturdaten.csv", SkipLines: 8}, 316, 0, "", "", "Flensburg – Schleswig"},
		{reader{Path: "world-bank/API_SP.POP.TOTL_DS2_en_csv_v2.csv", SkipLines: 4}, 264, 0, "2016", "78835762094", ""},
		{reader{Path: "world-bank/API_SP.POP.TOTL_DS2_en_csv_v2.csv", Fields: fields("2016:int")}, 264, 0, "2016", "78835762094", ""},
	} {
		t.Run(string(test.options.Path), func(t *testing.T) {
			got := readShared(t, test.options)
			require.NoError(t, got.err)
			require.Equal(t, [2]int{test.good, test.bad}, [2]int{len(got.items), len(got.bad)}, got.bad)
			assert.Contains(t, got.items[0].String(), test.first)
			if test.field != "" {
				assertSum(t, test.sum, got.items, test.field)
			}
		})
	}
}

func TestGermanNumbersBelowComments(t *testing.T) {
	got := readShared(t, reader{
		Path: "bundeswahlleiter/btw21_strukturdaten.csv", Numbers: &options.Numbers{Decimal: ",", Thousands: "."},
		Fields: fields("Wahlkreis-Nr.:int", "Fläche am 31.12.2019 (km²):decimal"),
	})
	require.NoError(t, got.err)
	var districts []record.Record
	for _, item := range got.items {
		if item.Values[0].Int() < 900 {
			districts = append(districts, item)
		}
	}
	assert.Len(t, districts, 299)
	assertSum(t, "357574.60", districts, "Fläche am 31.12.2019 (km²)")
}

func TestPublishedFilesThatNeedAnOptionNameIt(t *testing.T) {
	for path, want := range map[options.Path]string{
		"fivethirtyeight/avengers.csv":                 `avengers.csv:31: .*encoding`,
		"messytables/spanish_chars.csv":                `spanish_chars.csv:1: .*encoding`,
		"world-bank/API_SP.POP.TOTL_DS2_en_csv_v2.csv": `skipLines to 4`,
		"bundeswahlleiter/btw21_strukturdaten.csv":     `skipLines to`,
	} {
		assert.Regexp(t, want, readShared(t, reader{Path: path}).err)
	}
}

func readShared(t *testing.T, o reader) reading {
	t.Helper()
	o.Path = options.Path(testenv.Shared(t, "data")) + "/" + o.Path
	return readFrom(t, o, nil)
}

func assertSum(t *testing.T, want string, items []record.Record, field string) {
	t.Helper()
	sum := new(big.Rat)
	for _, item := range items {
		value, ok := item.Get(field)
		require.True(t, ok, field)
		if value.Text() != "" {
			term, ok := new(big.Rat).SetString(value.Text())
			require.True(t, ok, value)
			sum.Add(sum, term)
		}
	}
	_, fraction, _ := strings.Cut(want, ".")
	assert.Equal(t, want, sum.FloatString(len(fraction)))
}
