package stream

import (
	"testing"

	"github.com/cespare/xxhash/v2"

	"beckon/internal/base/tenant"
	"beckon/internal/model/config"
	"beckon/test/kit/testkit"
)

func TestOnlyAPairOfIDsSharesItsKeyGroup(t *testing.T) {
	const (
		random = "5f0c1d7e-93b4-4a61-b2de-7c18a0e4f9d3"
		dated  = "5f0c1d7e-93b4-1a61-b2de-7c18a0e4f9d3"
		groups = 1 << 30
	)
	for own, plain := range map[string]string{
		random:                      random,
		PublicPrefix + random:       random,
		PublicPrefix + dated:        PublicPrefix + dated,
		"anon:" + random:            "anon:" + random,
		"x" + PublicPrefix + random: "x" + PublicPrefix + random,
	} {
		for _, name := range []string{"", "acme"} {
			want := int(xxhash.Sum64String(tenant.Qualify(name, plain)) % groups)
			d := NewDecoder(NewSchema(nil, config.Decoding{}), config.Map{})
			d.SetTenant(name)
			event, err := d.Decode([]byte(`{"type":"view","anonymousId":"` + own + `"}`))
			testkit.Must(t, err)
			batch := NewBatch(1, 0)
			d.AddTo(batch, Placement{})
			got := []int{KeyGroup(event.User, groups), d.KeyGroup(groups), batch.Entries[0].KeyGroup(groups)}
			testkit.Same(t, got, []int{want, want, want})
		}
	}
}
