package clustersource

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/internal/cluster"
)

func TestTheCallerSeenLongestAgoMakesWay(t *testing.T) {
	team, client := NewTeam(t.Context(), &rest.Config{}, nil), &cluster.Client{}
	first, second := team.admit(digest{0}, client), team.admit(digest{1}, client)
	for i := range maxMembers - 1 {
		team.admit(digest{byte(i + 2)}, client)
	}
	assert.Len(t, team.members, maxMembers)
	assert.Error(t, first.life.Err(), "its watches end")
	assert.Same(t, second, team.admit(digest{1}, client))
}
