package formats

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"beckon/internal/model/config"
)

// These were made with: printf EXPIRY.ann | openssl dgst -sha256 -hmac SECRET
const (
	annsSignature        = "1800000060.40c3ef28de661fe0305d36abea53ffce00ca24a3c57e8f4bc777134d85268d00"
	expiredSignature     = "1800000000.82f2b939805e4f089af5ab3944408059b596207700a1d2abc954deec87f01a89"
	millisecondSignature = "1800000060000.1c3b57a7c786603942cbd649613e02fb0d197bfa33e1359947e3f1d9e8afdb37"
)

const ofVisitor = `"anonymousId":"0123456789abcdef"`

var signedAt = time.Unix(1_800_000_000, 0)

func siteKey(traits ...string) *config.PublicKey {
	return &config.PublicKey{Events: []string{"view", "page"}, Secret: "a-secret-of-thirty-two-characters", Traits: traits}
}

func signedAs(user, signature string) string {
	return ofVisitor + `,"userId":"` + user + `","context":{"userSignature":"` + signature + `"}`
}

// publicItem sends a call alone, in an array and in a batch, which must all agree.
func publicItem(t *testing.T, key *config.PublicKey, keys string) Item {
	t.Helper()
	var all []Item
	for _, body := range []string{`{` + keys + `}`, `[{` + keys + `}]`, `{"context":{"locale":"fr"},"batch":[{` + keys + `}]}`} {
		items, err := PublicSegment(AnyCall, []byte(body), signedAt, key)
		if err != nil || len(items) != 1 || !items[0].Public {
			t.Fatalf("%.200s: got %+v, %v", body, items, err)
		}
		all = append(all, items[0])
	}
	if !reflect.DeepEqual(all[0], all[1]) || !reflect.DeepEqual(all[0], all[2]) {
		t.Errorf("%.200s: the forms differ: %+v", keys, all)
	}
	return all[0]
}

func TestWhoseAPublicEventIs(t *testing.T) {
	const visitors = `{"anonymousId":"beckon.anon:0123456789abcdef","type":"view","user":"beckon.anon:0123456789abcdef"}`
	for _, c := range []struct{ keys, want, unsigned string }{
		{ofVisitor, visitors, ""},
		{ofVisitor + `,"user":"ann"`, visitors, ""},
		{ofVisitor + `,"userId":"ann"`, visitors, "no context.userSignature"},
		{signedAs("ann", annsSignature), `{"anonymousId":"beckon.anon:0123456789abcdef","type":"view","user":"ann"}`, ""},
		{signedAs("bob", annsSignature), visitors, "not that of this user"},
		{signedAs("ann", "1800000061"+annsSignature[10:]), visitors, "not that of this user"},
		{signedAs("ann", "1800000060."), visitors, "not that of this user"},
		{signedAs("ann", "yes"), visitors, "in hex"},
		{signedAs("ann", expiredSignature), visitors, "expired"},
		{signedAs("ann", millisecondSignature), visitors, "90 days"},
		{
			ofVisitor + `,"properties":{"user":"ann","type":"order","anonymousId":"ann"}`,
			`{"anonymousId":"beckon.anon:0123456789abcdef","properties":{"anonymousId":"ann","type":"order","user":"ann"},"type":"view","user":"beckon.anon:0123456789abcdef"}`, "",
		},
	} {
		item := publicItem(t, siteKey(), `"type":"track","event":"view",`+c.keys)
		if string(item.Event) != c.want || (item.Unsigned == nil) != (c.unsigned == "") || (item.Unsigned != nil && !strings.Contains(item.Unsigned.Error(), c.unsigned)) {
			t.Errorf("%s: got %s, %v, %v", c.keys, item.Event, item.Unsigned, item.Err)
		}
	}
	noSecret := &config.PublicKey{Events: []string{"page"}}
	if item := publicItem(t, noSecret, `"type":"page",`+signedAs("ann", annsSignature)); item.Unsigned == nil || !strings.Contains(item.Unsigned.Error(), "no secret") {
		t.Errorf("with no secret: got %s, %v", item.Event, item.Unsigned)
	}
}

func TestPublicCallsThatAreRejected(t *testing.T) {
	for keys, want := range map[string]string{
		`"type":"page","userId":"ann"`:                                      "random",
		`"type":"page","anonymousId":"1001"`:                                "random",
		`"type":"track","event":"order",` + ofVisitor:                       "not among",
		`"type":"track","event":"beckon.link",` + ofVisitor:                 "not among",
		`"type":"track","event":"order",` + signedAs("ann", annsSignature):  "not among",
		`"type":"screen","event":"view",` + ofVisitor:                       "not among",
		`"type":"identify","traits":{"email":"a@example.com"},` + ofVisitor: "signed user",
		`"type":"identify",` + signedAs("bob", annsSignature):               "signed user",
		`"type":"alias","userId":"ann","previousId":"bob",` + ofVisitor:     "signed user",
		`"type":"group",` + signedAs("ann", annsSignature):                  "not supported",
	} {
		item := publicItem(t, siteKey("email"), keys)
		if item.Err == nil || !strings.Contains(item.Err.Error(), want) || item.Event != nil || item.Link != nil || item.Traits != nil {
			t.Errorf("%s: got %+v, want %q", keys, item, want)
		}
	}
}

func TestASignedUserLinksOnlyTheirOwnVisitorAndSetsOnlyListedTraits(t *testing.T) {
	const link = `{"anonymousId":"beckon.anon:0123456789abcdef","type":"beckon.link","user":"ann"}`
	identify := `"type":"identify","userId":"ann","traits":{"name":"Ann","tier":"gold"},` + ofVisitor +
		`,"context":{"traits":{"email":"a@example.com"},"timezone":"Europe/Paris","locale":"de","userSignature":"` + annsSignature + `"}`
	for _, keys := range []string{identify, `"type":"alias","previousId":"bob",` + signedAs("ann", annsSignature)} {
		if item := publicItem(t, siteKey(), keys); string(item.Link) != link || item.Traits != nil {
			t.Errorf("%s: got %s, %v, %v", keys, item.Link, item.Traits, item.Err)
		}
	}
	item := publicItem(t, siteKey("name", "locale"), identify)
	got := []any{string(item.Link), item.User, item.Traits, item.Identify.Context, len(item.Identify.Unreadable)}
	if want := []any{link, "ann", map[string]any{"name": "Ann"}, map[string]any{"locale": "de"}, 2}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheLimitsOnPublicCalls(t *testing.T) {
	const page = `"type":"page",` + ofVisitor
	for _, size := range []int{maxPublicCallBytes, maxPublicCallBytes + 1, 20 * maxPublicCallBytes} {
		item := publicItem(t, siteKey(), page+strings.Repeat(" ", size-len(page)-len("{}")))
		if (item.Err != nil) != (size > maxPublicCallBytes) {
			t.Errorf("%d bytes: got %v", size, item.Err)
		}
	}
	for _, count := range []int{MaxPublicCalls, MaxPublicCalls + 1, 10 * MaxPublicCalls} {
		_, err := PublicSegment(AnyCall, []byte("["+strings.Repeat("{"+page+"},", count)+"]"), signedAt, siteKey())
		if errors.Is(err, ErrTooLarge) != (count > MaxPublicCalls) {
			t.Errorf("%d calls: got %v", count, err)
		}
	}
}
