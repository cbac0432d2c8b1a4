package imports_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConnectorLinksNoOtherDriver(t *testing.T) {
	for connector, own := range map[string]string{
		"mongo": "go.mongodb.org/", "neo4j": "github.com/neo4j/", "amqp": "github.com/rabbitmq/", "jms": "github.com/Azure/go-amqp",
		"mail": "github.com/wneessen/", "redis": "github.com/gomodule/redigo/", "geode": "", "http": "",
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"runner", module+"runner/connector/"+connector).Output()
		require.NoError(t, err)
		linksOwn := false
		for linked := range strings.FieldsSeq(string(out)) {
			if matches(drivers, strings.TrimPrefix(linked, module)) {
				linksOwn = true
				assert.True(t, own != "" && strings.HasPrefix(linked, own), "%s links %s", connector, linked)
			}
		}
		assert.Equal(t, own != "", linksOwn, connector)
	}
}
