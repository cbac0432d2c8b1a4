package cluster

import (
	"context"
	"encoding/json"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// In returns the client for another namespace. With none, it lists those of all.
func (c *Client) In(namespace string) *Client {
	other := *c
	other.namespace = namespace
	return &other
}

// Can asks whether the user may do something to a resource of Tranche's, to pods or to pods/log.
func (c *Client) Can(ctx context.Context, verb, resource string) (bool, error) {
	about := &authorizationv1.ResourceAttributes{Namespace: c.namespace, Verb: verb}
	if about.Resource, about.Subresource, _ = strings.Cut(resource, "/"); about.Resource != "pods" {
		about.Group = v1alpha1.GroupVersion.Group
	}
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: about}}
	text, err := json.Marshal(review)
	if err == nil {
		text, err = c.rest.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").
			SetHeader("Content-Type", "application/json").Body(text).Do(ctx).Raw()
	}
	if err == nil {
		err = json.Unmarshal(text, &review)
	}
	return review.Status.Allowed, err
}

// Namespaces lists those of the cluster.
func (c *Client) Namespaces(ctx context.Context) (names []string, _ error) {
	text, err := c.rest.Get().AbsPath("/api/v1/namespaces").Do(ctx).Raw()
	var list metav1.PartialObjectMetadataList
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names, err
}
