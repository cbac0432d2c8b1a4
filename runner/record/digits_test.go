package record

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func TestEveryDateIsSpeltAndCountedAsTheStandardLibraryDoes(t *testing.T) {
	var got, want []byte
	for days := int64(firstDay - 800); days <= lastDay+800; days++ {
		date := time.Unix(days*secondsPerDay, 0).UTC()
		got, want = appendDate(got[:0], days), date.AppendFormat(want[:0], time.DateOnly)
		year, month, day := date.Date()
		if counted, exists := daysOf(year, int(month), day); string(got) != string(want) || counted != days || !exists {
			t.Fatalf("day %d, %s, is spelt %s and counted as %d", days, want, got, counted)
		}
	}
}

func TestDigitsAgreeWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{0, math.MaxInt64, math.MinInt64}
	for _, power := range powersOfTen {
		numbers = append(numbers, power-1, power, power+1, -power)
	}
	for range 5000 {
		numbers = append(numbers, int64(random.Uint64())>>random.IntN(64))
	}
	for _, n := range numbers {
		for scale := range 27 {
			want := new(big.Rat).SetFrac(big.NewInt(n), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
			if got := NewDec(n, uint8(scale)).Append([]byte("=")); string(got) != "="+want {
				t.Fatalf("%s is spelt %s", want, got)
			}
		}
	}
}

func TestTimestampsAreSpeltAsTheStandardLibrarySpellsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	edges := []int64{0, firstDay * secondsPerDay, (lastDay + 1) * secondsPerDay}
	for range 50_000 {
		seconds := edges[random.IntN(len(edges))] + random.Int64()>>(25+random.IntN(38))*(1-2*random.Int64N(2))
		unit := powersOfTen[random.IntN(10)]
		zone := time.FixedZone("", 60*random.IntN(2)*(random.IntN(2879)-1439))
		at := time.Unix(seconds, random.Int64N(1e9)/unit*unit).In(zone)
		if got, want := TimestampValue(at).Text(), at.Format(time.RFC3339Nano); got != want {
			t.Fatalf("%s is spelt %s", want, got)
		}
		if got, want := LocalTimestampValue(at).Text(), at.Format("2006-01-02T15:04:05.999999999"); got != want {
			t.Fatalf("%s is spelt %s", want, got)
		}
	}
}
