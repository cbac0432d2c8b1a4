package formats_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/gnupg"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// exchange has our key and a partner's. GnuPG holds both, and plays the partner.
type exchange struct {
	gnupg.Home
	ours, theirs gnupg.Key
}

func newExchange(t *testing.T) exchange {
	home := gnupg.New(t)
	return exchange{home, home.Key(t, "ours", ""), home.Key(t, "theirs", "")}
}

func (e exchange) send(t *testing.T, text string, options ...string) string {
	return e.Run(t, text, append(options, "-r", "ours@example.com", "-u", "theirs@example.com", "--encrypt", "--sign")...)
}

func (e exchange) reading() string {
	return fmt.Sprintf("pgp: {decryptWith: %s, signedBy: [%s]}, ", e.ours.Secret, e.theirs.Public)
}

func (e exchange) writing() string {
	return fmt.Sprintf("pgp: {encryptTo: [%s], signWith: %s}, ", e.theirs.Public, e.ours.Secret)
}

func with(spec, option string) string { return strings.Replace(spec, "{", "{"+option, 1) }

func TestEveryReaderResumesInWhatGnuPGSends(t *testing.T) {
	e := newExchange(t)
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			p := onDisk(t)
			p.put("plain.gz", sample.text)
			p.put("1.x.pgp", e.send(t, sample.text))
			p.put("2.x.gz.asc", e.send(t, p.files()["plain.gz"], "--armor"))
			p.put("3.zip.gpg", e.send(t, testenv.Zip("a", sample.text)))
			p.put("4.zip", testenv.Zip("a.pgp", e.send(t, sample.text)))
			items := runnertest.Reader(t, func() runner.Reader[record.Record] { return p.reader(with(sample.options, e.reading()), "[1-4]*") })
			assert.Equal(t, "["+strings.TrimSpace(strings.Repeat(`{"name":"é","num":1} {"name":"b","num":2} `, 4))+"]", fmt.Sprint(items))
		})
	}
}

func TestGnuPGOpensWhatEveryWriterSends(t *testing.T) {
	e, items := newExchange(t), records(t, `{"name":"é","num":1}`, `{"name":"b","num":2}`, `{"name":"c","num":3}`)
	for kind, options := range writers {
		for inner, ending := range map[string]string{"out.x": ".asc", "out.x.gz": ".gpg", "out.x.zip": ".pgp"} {
			p := onDisk(t)
			require.Equal(t, runner.Completed, p.write(options[0], inner, items).Status)
			require.Equal(t, runner.Completed, p.write(with(options[0], e.writing()), inner+ending, items).Status)
			files := p.files()
			assert.Equal(t, files[inner], e.Open(t, files[inner+ending], "ours"), kind)
			assert.Equal(t, ending == ".asc", strings.HasPrefix(files[inner+ending], "-----BEGIN PGP MESSAGE"))
		}
	}
}

func TestAnEncryptingWriterSurvivesAnyCrashAndStagesNoClearText(t *testing.T) {
	e := newExchange(t)
	items := records(t, `{"v":"secret 1"}`, `{"v":"secret 2"}`, `{"v":"secret 3"}`, `{"v":"secret 4"}`, `{"v":"secret 5"}`)
	staged := 0
	runnertest.Writer(t, items, func(t *testing.T) runnertest.Target[record.Record] {
		p := onDisk(t)
		return runnertest.Target[record.Record]{
			Writer: func() runner.Writer[record.Record] {
				return p.writer(with("csv: {maxItems: 3}", e.writing()), "out.csv.pgp", items[0].Schema)
			},
			Visible: func() []record.Record {
				require.NoError(t, filepath.WalkDir(p.root, func(path string, entry fs.DirEntry, _ error) error {
					content, _ := os.ReadFile(path) // A directory has none.
					assert.NotContains(t, string(content), "secret")
					if len(content) > 0 && !strings.HasSuffix(entry.Name(), ".pgp") {
						staged++
					}
					return nil
				}))
				if len(p.files()) == 0 {
					return nil
				}
				return records(t, p.read(fmt.Sprintf("csv: {pgp: {decryptWith: %s, signedBy: [%s]}}", e.theirs.Secret, e.ours.Public), "out-0000?.csv.pgp")...)
			},
		}
	})
	assert.Positive(t, staged, "staged files must have been looked at")
}

func TestNoRecordComesOfAMessageThatCannotBeBelieved(t *testing.T) {
	e := newExchange(t)
	e.Key(t, "stranger", "")
	text := "v\n" + strings.Repeat("pay 100\n", 50_000)
	good, armored := e.send(t, text, "-z", "0"), e.send(t, text, "--armor")
	signed := e.Run(t, text, "-z", "0", "-u", "theirs@example.com", "--sign")
	last := strings.LastIndex(signed, "pay 100")
	flipped := []byte(good)
	flipped[len(good)-500] ^= 1
	onlySigned := "pgp: {signedBy: [" + e.theirs.Public + "]}"
	for name, c := range map[string]struct{ file, options, want string }{
		"a flipped bit":        {string(flipped), e.reading(), "damaged, cut short or altered"},
		"cut short":            {good[:len(good)-10], e.reading(), "damaged, cut short or altered"},
		"armor cut short":      {armored[:len(armored)-100], e.reading(), "damaged, cut short or altered"},
		"an altered amount":    {signed[:last] + "pay 900" + signed[last+7:], onlySigned, "signature by the key * does not hold"},
		"not signed":           {e.Run(t, text, "-r", "ours@example.com", "-e"), e.reading(), "is not signed"},
		"not encrypted":        {signed, e.reading(), "is not encrypted"},
		"signed by another":    {e.Run(t, text, "-r", "ours@example.com", "-u", "stranger@example.com", "-es"), e.reading(), "not in pgp.signedBy"},
		"signed by ourselves":  {e.Run(t, text, "-r", "ours@example.com", "-u", "ours@example.com", "-es"), e.reading(), "not in pgp.signedBy"},
		"for another":          {e.Run(t, text, "-r", "stranger@example.com", "-e"), e.reading(), "no key in pgp.decryptWith opens it"},
		"no key":               {good, onlySigned, "set pgp.decryptWith"},
		"no option":            {good, "", "set pgp.decryptWith"},
		"a password":           {e.Run(t, text, "--passphrase", "x", "--s2k-count", "65536", "--symmetric"), e.reading(), "with a password"},
		"no checksum":          {e.send(t, text, "--rfc2440", "--cipher-algo", "3DES"), e.reading(), "no checksum"},
		"signed with SHA-1":    {e.send(t, text, "--digest-algo", "SHA1"), e.reading(), "does not hold"},
		"clear text":           {text, e.reading(), "no PGP message"},
		"an empty file":        {"", e.reading(), "no PGP message"},
		"signed text":          {e.Run(t, text, "-u", "theirs@example.com", "--clearsign"), onlySigned, "not a message"},
		"two messages":         {good + good, e.reading(), "PGP message"},
		"two messages in text": {armored + armored, e.reading(), "such as a second one"},
	} {
		p := onDisk(t)
		writeRaw(t, p.root+"in.csv.pgp", c.file)
		lines := p.read("csv: {"+c.options+"}", "in.csv.pgp")
		assertLike(t, "failed: in.csv.pgp: *"+c.want+"*", lines[0], name)
	}

	p := onDisk(t)
	p.put("1.pgp", good)
	p.put("2.pgp", string(flipped))
	assertLike(t, "failed: 2.pgp: *altered*", p.read(with("csv: {}", e.reading()), "*.pgp")[0], "a later file of a pattern")
	p.put("in.zip", testenv.Zip("a.pgp", good, "b.csv", text))
	assertLike(t, "failed: in.zip/b.csv: *no PGP message*", p.read(with("csv: {}", e.reading()), "in.zip")[0], "a later entry")
}

func TestMessagesAndKeysAsPeopleSendThem(t *testing.T) {
	e := newExchange(t)
	const text, want = "v\n1\n", `{"v":"1"}`
	armored := e.send(t, text, "--armor")
	for name, file := range map[string]string{
		"from Windows":       "\ufeff" + strings.ReplaceAll(armored, "\n", "\r\n"),
		"out of a mail":      "Hello,\n\n" + armored + "\nRegards\n",
		"as text":            e.send(t, text, "--textmode"),
		"with bzip2":         e.send(t, text, "--compress-algo", "bzip2"),
		"to a hidden key":    e.send(t, text, "--throw-keyids"),
		"with an old cipher": e.send(t, text, "--cipher-algo", "CAST5"),
		"signed twice":       e.send(t, text, "-u", "ours@example.com"),
	} {
		assert.Equal(t, []string{want}, readText(t, with("csv: {}", e.reading()), file), name)
	}

	// An older kind of key with a passphrase, exported without armor; and two exports in one file.
	e.Run(t, "Key-Type: RSA\nKey-Length: 2048\nSubkey-Type: RSA\nSubkey-Length: 2048\nName-Email: old@example.com\nPassphrase: open sesame\n", "--generate-key")
	dir := t.TempDir()
	writeRaw(t, dir+"/old.gpg", e.Run(t, "", "--passphrase", "open sesame", "--export-secret-keys", "old@example.com"))
	writeRaw(t, dir+"/both.asc", e.Run(t, "", "-a", "--export", "old@example.com")+e.Run(t, "", "-a", "--export", "theirs@example.com"))
	message := e.Run(t, text, "-r", "old@example.com", "-u", "theirs@example.com", "-es")
	spec := fmt.Sprintf("csv: {pgp: {decryptWith: %s/old.gpg, signedBy: [%[1]s/both.asc]}}", dir)
	t.Setenv("PGP_PASSPHRASE", "wrong")
	assertLike(t, "failed: pgp.decryptWith: *has a passphrase, and no variable whose name starts with PGP_PASSPHRASE*", readText(t, spec, message)[0], "")
	t.Setenv("PGP_PASSPHRASE_OLD", "open sesame\n")
	assert.Equal(t, []string{want}, readText(t, spec, message))
}

func TestAWriterThatCouldNotEncryptFailsBeforeItsFirstItem(t *testing.T) {
	e := newExchange(t)
	expired := e.Key(t, "expired", "", "--faked-system-time", "20200101T000000")
	writeRaw(t, e.Dir+"/notes", "hello")
	for options, want := range map[string]string{
		"":        "would be written as clear text",
		"pgp: {}": "needs encryptTo",
		"pgp: {encryptTo: [" + expired.Public + "]}": "has expired",
		"pgp: {signWith: " + expired.Secret + "}":    "has expired",
		"pgp: {signWith: " + e.ours.Public + "}":     "is a public one",
		"pgp: {encryptTo: [" + e.Dir + "/none]}":     "no such file",
		"pgp: {encryptTo: [" + e.Dir + "/notes]}":    "holds no PGP key",
	} {
		p := onDisk(t)
		result := p.write("csv: {"+options+"}", "out.csv.pgp", records(t, `{"v":1}`))
		require.NotNil(t, result.Failure, options)
		assert.Contains(t, result.Failure.Message, want)
		assert.Zero(t, result.Steps[0].Counts.Read)
		left, _ := os.ReadDir(p.root)
		assert.Empty(t, left)
	}
}
