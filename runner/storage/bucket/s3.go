package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5" //nolint:gosec // S3's own check against damage in transit.
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/tranche-dev/tranche/runner/storage"
)

const (
	// An upload's parts start at this size and double after every partsPerSize,
	// since its length is unknown and S3 takes 10,000 parts.
	firstPartSize = 8 << 20
	partsPerSize  = 1000
	maxTries      = 3
)

// s3 is a bucket behind the S3 protocol.
type s3 struct {
	client *minio.Core
	bucket string
}

func openS3(at address, variables Variables) (storage.Objects, error) {
	keys, err := staticKeys(variables)
	if err != nil {
		return nil, err
	}
	at.endpoint = cmp.Or(at.endpoint, variables.setting("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	at.region = cmp.Or(at.region, variables.setting("AWS_REGION", "AWS_DEFAULT_REGION"))
	return newS3(at, cmp.Or(keys, ambientKeys()), func(plain http.RoundTripper) http.RoundTripper { return plain })
}

// staticKeys returns nil if the connection has none.
func staticKeys(variables Variables) (*credentials.Credentials, error) {
	id, secret := variables.own("AWS_ACCESS_KEY_ID"), variables.own("AWS_SECRET_ACCESS_KEY")
	switch {
	case id != "" && secret != "":
		return credentials.NewStaticV4(id, secret, variables.own("AWS_SESSION_TOKEN")), nil
	case id != "" || secret != "":
		return nil, errors.New("envFrom must give both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return nil, nil
}

// ambientKeys are the process's: its variables, its profile, or its workload identity.
func ambientKeys() *credentials.Credentials {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	ofPod := Variables{}.setting("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
	if ofPod != "" || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{})
	}
	return credentials.NewChainCredentials(providers)
}

func newS3(at address, keys *credentials.Credentials, wrap func(http.RoundTripper) http.RoundTripper) (storage.Objects, error) {
	endpoint, err := url.Parse(at.endpoint)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("write the endpoint as https://host or http://host:port, without a path")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: keys, Secure: secure, Region: at.region, Transport: wrap(transport), MaxRetries: maxTries,
	})
	return &s3{client, at.bucket}, err
}

func (s *s3) List(ctx context.Context, prefix string, deep bool, found func(storage.File)) error {
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: deep}) {
		if object.Err != nil {
			return s.explain(object.Err)
		}
		found(s3File(object))
	}
	return ctx.Err() // The list ends quietly when it is cancelled.
}

// s3File drops the milliseconds, which only a listing gives.
func s3File(object minio.ObjectInfo) storage.File {
	return storage.File{Name: object.Key, Size: object.Size, Modified: object.LastModified.Truncate(time.Second), Tag: object.ETag}
}

func (s *s3) Stat(ctx context.Context, key string) (storage.File, error) {
	object, err := s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
	return s3File(object), s.explain(err)
}

func (s *s3) Get(ctx context.Context, object storage.File, offset int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	body, sent, _, err := s.client.GetObject(ctx, s.bucket, object.Name, options)
	if err == nil && sent.ETag != object.Tag {
		return nil, errors.Join(storage.ErrReplaced, body.Close())
	}
	return body, s.explain(err)
}

func (s *s3) Put(ctx context.Context, key string, content io.Reader) error {
	if held, ok := content.(*bytes.Reader); ok && held.Len() < firstPartSize {
		return s.putWhole(ctx, key, held)
	}
	var part bytes.Buffer
	if more, err := readPart(&part, content, firstPartSize); err != nil {
		return err
	} else if !more {
		return s.putWhole(ctx, key, bytes.NewReader(part.Bytes()))
	}
	upload, err := s.client.NewMultipartUpload(ctx, s.bucket, key, minio.PutObjectOptions{})
	if err != nil {
		return s.explain(err)
	}
	if err = s.putParts(ctx, key, upload, &part, content); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = s.client.AbortMultipartUpload(ctx, s.bucket, key, upload) // Parts that stay are invisible.
	}
	return err
}

func (s *s3) putWhole(ctx context.Context, key string, content *bytes.Reader) error {
	_, err := s.client.PutObject(ctx, s.bucket, key, content, content.Size(), checksum(content), "", minio.PutObjectOptions{DisableContentSha256: true})
	return s.explain(err)
}

// putParts uploads the part that has been read, and the rest of content.
func (s *s3) putParts(ctx context.Context, key, upload string, part *bytes.Buffer, content io.Reader) error {
	var parts []minio.CompletePart
	for part.Len() > 0 {
		held := bytes.NewReader(part.Bytes())
		sent, err := s.client.PutObjectPart(ctx, s.bucket, key, upload, len(parts)+1, held, held.Size(),
			minio.PutObjectPartOptions{Md5Base64: checksum(held), DisableContentSha256: true})
		if err != nil {
			return s.explain(err)
		}
		parts = append(parts, minio.CompletePart{PartNumber: sent.PartNumber, ETag: sent.ETag})
		if _, err := readPart(part, content, firstPartSize<<(len(parts)/partsPerSize)); err != nil {
			return err
		}
	}
	_, err := s.client.CompleteMultipartUpload(ctx, s.bucket, key, upload, parts, minio.PutObjectOptions{})
	return s.explain(err)
}

func readPart(part *bytes.Buffer, content io.Reader, size int64) (full bool, err error) {
	part.Reset()
	n, err := part.ReadFrom(io.LimitReader(content, size))
	return n == size, err
}

func checksum(content *bytes.Reader) string {
	sum, unread := md5.New(), *content //nolint:gosec // See the import.
	_, _ = unread.WriteTo(sum)         // A hash never fails.
	return base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

func (s *s3) Delete(ctx context.Context, key string) error {
	return s.explain(s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{}))
}

func (s *s3) explain(err error) error {
	response, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !answered:
		return unanswered(err)
	case response.Code == minio.NoSuchKey:
		return missingError{}
	case response.Code == minio.NoSuchBucket:
		return fmt.Errorf("there is no bucket %q at %s", s.bucket, s.client.EndpointURL().Host)
	case response.Code == "RequestTimeout":
		return byStatus(http.StatusRequestTimeout, err)
	}
	return byStatus(response.StatusCode, err)
}
