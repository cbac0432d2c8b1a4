package bucket_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/storage"
	"github.com/tranche-dev/tranche/runner/storage/bucket"
)

func open(t *testing.T, url string, variables bucket.Variables) *storage.Bucket {
	t.Helper()
	opened, err := bucket.Open(url, variables, storage.Volumes{})
	require.NoError(t, err)
	return opened
}

func TestMistakesShowWithoutConnecting(t *testing.T) {
	for _, test := range []struct {
		url       string
		variables bucket.Variables
		want      string
	}{
		{"s3:inbox", nil, "write the URL as"},
		{"s3://key:hunter22@inbox", nil, "keys do not go in a bucket's URL"},
		{"s3://inbox?regoin=hunter22", nil, `unknown option "regoin"`},
		{"s3://inbox?endpoint=localhost:9000", nil, "write the endpoint as"},
		{"s3://inbox", bucket.Variables{"AWS_SECRET_ACCESS_KEY": "hunter22"}, "must give both"},
		{"gs://inbox", bucket.Variables{"GOOGLE_CREDENTIALS": "hunter22"}, "JSON key of a service account"},
		{"azblob://inbox", bucket.Variables{"AZURE_STORAGE_KEY": "hunter22"}, "AZURE_STORAGE_ACCOUNT"},
	} {
		_, err := bucket.Open(test.url, test.variables, storage.Volumes{})
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), "hunter22")
	}
}

func TestCloudStorageGetsItsAccountsToken(t *testing.T) {
	var request string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			fmt.Fprint(w, `{"access_token": "granted"}`)
			return
		}
		request = fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.Header["Authorization"])
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	require.NoError(t, err)

	inbox := open(t, "gs://inbox/in?endpoint="+server.URL, bucket.Variables{"GOOGLE_CREDENTIALS": string(account)})
	require.NoError(t, inbox.Remove(t.Context(), "a.csv"))
	assert.Equal(t, "DELETE /inbox/in/a.csv [Bearer granted]", request)
}
