package controller_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/tranche-dev/tranche/internal/controller"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

func TestCacheIsFilledBySlimmedPages(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep)
	s.Create("BatchJobRun", "a", `jobName: load`)
	spec := s.Schedule(1).Resource.Spec
	for i := range 4 {
		require.NoError(t, operator.Server.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint("pod-", i)}, Spec: spec}))
	}
	pods := core.NewForConfigOrDie(operator.Server.Config).Pods(s.Namespace)
	var pages []int
	informer := controller.NewInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.Limit = min(options.Limit, 2)
			page, err := pods.List(ctx, options)
			pages = append(pages, len(page.Items))
			return page, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents != nil {
				return nil, errors.New("lists are not streamed")
			}
			return pods.Watch(ctx, options)
		},
	}, &corev1.Pod{}, 0, nil)
	go informer.RunWithContext(t.Context())
	s.Eventually(func(c *assert.CollectT) { assert.True(c, informer.HasSynced()) })

	assert.Equal(t, []int{2, 2, 1}, pages)
	require.Len(t, informer.GetStore().List(), 5)
	for _, pod := range informer.GetStore().List() {
		assert.Zero(t, pod.(*corev1.Pod).Spec)
	}
}
