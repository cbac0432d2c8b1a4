// Package exchange plays the bank of the example job pay-suppliers, with OpenSSH and GnuPG.
package exchange

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/gnupg"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
)

// The run's day, and the names that follow from it.
const (
	Day      = "2027-03-01"
	Due      = "due/" + Day + ".zip"
	Payments = 50_000
	sent     = "out/pay-" + Day + ".txt.pgp"
)

// Outputs are the files that a run adds to the lake.
var Outputs = []string{"answers/" + Day + ".avro", "payments/" + Day + ".parquet", "reports/" + Day + ".xlsx"}

// Bank has a folder, and has exchanged keys with the job.
type Bank struct {
	sshd.Folder
	t            *testing.T
	home         gnupg.Home
	theirs, ours gnupg.Key
}

// NewBank puts the mainframe's answer in the folder.
func NewBank(t *testing.T, folder sshd.Folder) *Bank {
	home := gnupg.New(t)
	iban, err := charmap.CodePage037.NewEncoder().String(fmt.Sprintf("%-34s", "DE00000000000000000001"))
	require.NoError(t, err)
	folder.Put("in/answer-"+Day+".dat", iban+"\x00\x00\x00\x12\x34\x5d")
	return &Bank{folder, t, home, home.Key(t, "bank", ""), home.Key(t, "ours", "")}
}

// Manifest returns the example with other addresses, and its Secrets. Lake takes the place of `url: "s3://lake"`.
func (b *Bank) Manifest(lake string) string {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(b.t, err)
		return string(text)
	}
	job := read(testenv.Shared(b.t, "examples/exchange.yaml"))
	for old, address := range map[string]string{"sftp://payments@sftp.example.com/exchange": b.URL, `url: "s3://lake"`: lake} {
		require.Contains(b.t, job, old)
		job = strings.Replace(job, old, address, 1)
	}
	keys, _ := json.Marshal(map[string]string{"bank.asc": read(b.theirs.Public), "ours.asc": read(b.ours.Secret)}) //nolint:errchkjson // Strings always encode.
	return fmt.Sprintf("%s---\napiVersion: v1\nkind: Secret\nmetadata: {name: pgp}\nstringData: %s\n---\n%s", b.Secret("bank-sftp"), keys, job)
}

func payment(i int) (iban, payee, amount string) {
	return fmt.Sprintf("DE%020d", i), fmt.Sprint("Müller & Söhne €", i), fmt.Sprintf("%d.25", i)
}

// Archive returns the payments that are due, in two entries and with a note beside them.
func Archive() string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for half := range 2 {
		entry, _ := archive.Create(fmt.Sprint(half, ".csv")) // A buffer takes anything.
		_, _ = io.WriteString(entry, "iban,payee,amount\n")
		for i := half * Payments / 2; i < (half+1)*Payments/2; i++ {
			iban, payee, amount := payment(i)
			_, _ = fmt.Fprintf(entry, "%s,%s,%s\n", iban, payee, amount)
		}
	}
	note, _ := archive.Create("readme.txt")
	_, _ = io.WriteString(note, "Pay these.\n")
	_ = archive.Close()
	return file.String()
}

// Received decrypts the payment file, which must be all that the job has left, be signed, and hold every payment once.
func (b *Bank) Received() string {
	b.t.Helper()
	files := b.Files()
	require.Equal(b.t, []string{"in/answer-" + Day + ".dat", sent}, slices.Sorted(maps.Keys(files)))
	var want strings.Builder
	fmt.Fprintf(&want, "H %d %d.00\r\n", Payments, Payments*(Payments-1)/2+Payments/4)
	for i := range Payments {
		iban, payee, amount := payment(i)
		fmt.Fprintf(&want, "%-34s%-35s%15s\r\n", iban, payee, amount)
	}
	encoded, err := charmap.Windows1252.NewEncoder().String(want.String())
	require.NoError(b.t, err)
	got := b.home.Open(b.t, files[sent], "ours")
	assert.Zero(b.t, strings.Compare(encoded, got), "it begins with %q", got[:min(len(got), 200)])
	return got
}

// AssertHalfSent checks that the bank sees no payment file yet, and no clear text in the hidden upload.
func (b *Bank) AssertHalfSent() {
	b.t.Helper()
	files := b.Files()
	assert.Len(b.t, files, 2)
	for name, content := range files {
		assert.Regexp(b.t, `^in/|^out/\.tranche-`, name)
		assert.NotContains(b.t, content[:min(len(content), 4096)], "DE0000")
	}
}

// Stall puts the bank behind a listener, which clients reach at an address. Up to two times it withholds the bank's answers from
// a client, and reports that on the channel: when part of the file is uploaded, and then when the file has its name.
func (b *Bank) Stall(listener net.Listener, address string, times int) <-chan struct{} {
	server, err := url.Parse(b.URL)
	require.NoError(b.t, err)
	behind := server.Host
	server.Host = address
	b.URL = server.String()
	stalled := make(chan struct{}, 2)
	reached := []func(name, content string) bool{
		func(name, content string) bool { return strings.HasPrefix(name, "out/") && content != "" },
		func(name, _ string) bool { return name == sent },
	}
	var stalls atomic.Int32
	var serving sync.WaitGroup
	b.t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	serving.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				i := int(stalls.Load()) // A client that is told to end may connect once more, to clear up.
				if b.relay(client, behind, func(name, content string) bool { return i < times && reached[i](name, content) }) {
					stalls.Add(1)
					stalled <- struct{}{}
					<-b.t.Context().Done()
				}
				_ = client.Close()
			})
		}
	})
	return stalled
}

func (b *Bank) relay(client net.Conn, behind string, reached func(name, content string) bool) (stalled bool) {
	server, err := new(net.Dialer).DialContext(b.t.Context(), "tcp", behind)
	if !assert.NoError(b.t, err) {
		return false
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
	for answer := make([]byte, 64<<10); ; {
		n, err := server.Read(answer)
		if err != nil {
			return false
		}
		for name, content := range b.Files() {
			if reached(name, content) {
				return true
			}
		}
		_, _ = client.Write(answer[:n]) // If it has gone, the copy closes the server.
	}
}
