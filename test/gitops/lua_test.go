package gitops_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	luajson "layeh.com/gopher-json"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/internal/testenv"
)

func customization(t *testing.T, topic string, object *unstructured.Unstructured) string {
	text, err := os.ReadFile(testenv.Root(t, "config", "argocd", "argocd-cm.yaml"))
	require.NoError(t, err)
	var settings corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict(text, &settings))
	return settings.Data["resource.customizations."+topic+".tranche.dev_"+object.GetKind()]
}

// evaluate runs a script within Argo CD's limits: three libraries, two functions of os, and one second.
func evaluate[T any](t *testing.T, script string, object *unstructured.Unstructured) (result T) {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable, lua.OpenOs} {
		open(state)
	}
	system := state.GetGlobal("os").(*lua.LTable)
	system.ForEach(func(name, _ lua.LValue) {
		if name.String() != "time" && name.String() != "date" {
			system.RawSet(name, lua.LNil)
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	state.SetContext(ctx)

	text, err := object.MarshalJSON()
	require.NoError(t, err)
	value, err := luajson.Decode(state, text)
	require.NoError(t, err)
	state.SetGlobal("obj", value)
	require.NoError(t, state.DoString(script))
	text, err = luajson.Encode(state.Get(-1))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &result))
	return result
}

type health struct{ Status, Message string }

func healthOf(t *testing.T, object *unstructured.Unstructured) health {
	verdict := evaluate[health](t, customization(t, "health", object), object)
	require.NotEmpty(t, verdict.Message)
	return verdict
}

type actions struct {
	Discovery   string `json:"discovery.lua"`
	Definitions []struct {
		Name   string
		Action string `json:"action.lua"`
	}
}

func actionsOf(t *testing.T, object *unstructured.Unstructured) (all actions) {
	require.NoError(t, yaml.Unmarshal([]byte(customization(t, "actions", object)), &all))
	return all
}

// offered returns the actions that are not disabled, with their scripts.
func offered(t *testing.T, object *unstructured.Unstructured) map[string]string {
	all, scripts := actionsOf(t, object), map[string]string{}
	discovered := evaluate[map[string]struct{ Disabled bool }](t, all.Discovery, object)
	require.Len(t, discovered, len(all.Definitions))
	for _, definition := range all.Definitions {
		if !discovered[definition.Name].Disabled {
			scripts[definition.Name] = definition.Action
		}
	}
	return scripts
}
