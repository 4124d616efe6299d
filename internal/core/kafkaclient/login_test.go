package kafkaclient

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/model/config"
	"beckon/test/kit/kafkatest"
	"beckon/test/kit/testkit"
)

// issuing returns a login at a stand-in issuer, whose tokens last an hour.
func issuing(t *testing.T, token func() string) config.SASL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		client, secret, _ := r.BasicAuth()
		if client != "app" || secret != "hush" || r.FormValue("grant_type") != "client_credentials" || r.FormValue("scope") != "a b" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprint(w, `{"error":"invalid_client","error_description":"not mistyped"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, token())
	}))
	t.Cleanup(server.Close)
	return config.SASL{Mechanism: "oauthbearer", TokenURL: server.URL, ClientID: "app", ClientSecret: "hush", Scope: "a b"}
}

func TestATokenIsSharedForHalfItsLife(t *testing.T) {
	var issued atomic.Int32
	var now time.Time
	i := newIssuer(issuing(t, func() string { return fmt.Sprint(issued.Add(1)) }), func() time.Time { return now })
	var got []string
	for range 3 {
		token, err := i.token(t.Context())
		testkit.Must(t, err)
		got = append(got, token)
		now = now.Add(16 * time.Minute)
	}
	testkit.Same(t, got, []string{"1", "1", "2"})
}

func TestATokenServesUntilItExpiresWhileTheIssuerFails(t *testing.T) {
	var now time.Time
	i := newIssuer(issuing(t, func() string { return "first" }), func() time.Time { return now })
	for range 3 {
		token, err := i.token(t.Context())
		testkit.Must(t, err)
		testkit.Same(t, token, "first")
		i.grant.ClientSecret = "revoked"
		now = now.Add(25 * time.Minute)
	}
	if token, err := i.token(t.Context()); err == nil {
		t.Errorf("got the expired token %q", token)
	}
}

func TestTheSecretFollowsNoRedirect(t *testing.T) {
	login := issuing(t, func() string { return "from elsewhere" })
	moved := httptest.NewServer(http.RedirectHandler(login.TokenURL, http.StatusTemporaryRedirect))
	defer moved.Close()
	login.TokenURL = moved.URL
	if token, err := newIssuer(login, time.Now).token(t.Context()); !strings.Contains(fmt.Sprint(err), "status 307") {
		t.Errorf("got %q, %v", token, err)
	}
}

func TestMissingCredentialsSayWhyAndQuoteNoSecret(t *testing.T) {
	refused := issuing(t, nil)
	refused.ClientSecret = "mistyped"
	for want, login := range map[string]config.SASL{
		`status 401 and the error "invalid_client"`: refused,
		"token_file": {Mechanism: "oauthbearer", TokenFile: filepath.Join(t.TempDir(), "none")},
	} {
		_, _, err := bearerLogin(login).Authenticate(t.Context(), "kafka.test:9092")
		if !errors.Is(err, ErrNoCredentials) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "mistyped") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOAuthOnApacheKafka(t *testing.T) {
	brokers := kafkatest.OAuthBrokers(t)
	ping := func(login config.SASL) error {
		options, err := Options(config.Kafka{Brokers: []string{brokers}, SASL: &login})
		testkit.Must(t, err)
		client, err := kgo.NewClient(options...)
		testkit.Must(t, err)
		defer client.Close()
		return client.Ping(kafkatest.Context(t))
	}
	good := kafkatest.Token("ann", time.Now().Add(time.Hour))
	testkit.Must(t, ping(issuing(t, func() string { return good })))

	fromFile := config.SASL{Mechanism: "oauthbearer", TokenFile: filepath.Join(t.TempDir(), "token"), Extensions: map[string]string{"logicalCluster": "a"}}
	testkit.Must(t, os.WriteFile(fromFile.TokenFile, []byte("\ufeff"+good+"\r\n"), 0o600))
	testkit.Must(t, ping(fromFile))
	testkit.Must(t, os.WriteFile(fromFile.TokenFile, []byte(kafkatest.Token("ann", time.Now().Add(-time.Hour))), 0o600))
	if err := ping(fromFile); !errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("an expired token gave %v", err)
	}
}

// mskHost is only signed, and never contacted.
const mskHost = "b-1.shop.kafka.eu-west-1.amazonaws.com"

// onlyAWSSettings keeps the library from looking for credentials anywhere but in these variables.
func onlyAWSSettings(t *testing.T, variables map[string]string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	t.Setenv("AWS_CONFIG_FILE", none)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", none)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for name, text := range variables {
		t.Setenv(name, text)
	}
}

func TestAProgramsCredentialsAreRenewedEarlyAndNeverQuoted(t *testing.T) {
	profile, printed := filepath.Join(t.TempDir(), "config"), filepath.Join(t.TempDir(), "printed")
	testkit.Must(t, os.WriteFile(profile, []byte("[default]\ncredential_process = cat "+printed+"\n"), 0o600))
	onlyAWSSettings(t, map[string]string{"AWS_CONFIG_FILE": profile})
	login := iamLogin()
	logIn := func(key, after string) string {
		soon := time.Now().Add(awsRenewal - time.Second).Format(time.RFC3339)
		text := fmt.Sprintf(`{"Version":1,"AccessKeyId":%q,"SecretAccessKey":"hush","Expiration":%q}%s`, key, soon, after)
		testkit.Must(t, os.WriteFile(printed, []byte(text), 0o600))
		_, first, err := login.Authenticate(t.Context(), mskHost+":9098")
		return fmt.Sprint(string(first), err)
	}
	for _, key := range []string{"FIRSTKEY", "SECONDKEY"} {
		if got := logIn(key, ""); !strings.Contains(got, key) {
			t.Errorf("got %s, want a login with %s", got, key)
		}
	}
	if got := logIn("THIRDKEY", "a stray warning"); !strings.Contains(got, "credential_process") || strings.Contains(got, "hush") {
		t.Errorf("got %s", got)
	}
}

// No broker but MSK takes this login, so AWS's own signer is the judge.
func TestTheIAMLoginIsSignedAsAWSSignsIt(t *testing.T) {
	credentials := aws.Credentials{AccessKeyID: "AKIDEXAMPLE", SecretAccessKey: "hush", SessionToken: "for/now+"}
	onlyAWSSettings(t, map[string]string{
		"AWS_ACCESS_KEY_ID": credentials.AccessKeyID, "AWS_SECRET_ACCESS_KEY": credentials.SecretAccessKey, "AWS_SESSION_TOKEN": credentials.SessionToken,
	})
	login, err := mechanism(config.SASL{Mechanism: "aws-msk-iam"})
	testkit.Must(t, err)
	_, first, err := login.Authenticate(t.Context(), mskHost+":9098")
	testkit.Must(t, err)
	var sent map[string]string
	testkit.Must(t, json.Unmarshal(first, &sent))
	signedAt, err := time.Parse("20060102T150405Z", sent["x-amz-date"])
	testkit.Must(t, err)

	request := httptest.NewRequest("GET", "https://"+mskHost+"/?Action=kafka-cluster%3AConnect&X-Amz-Expires=900", nil)
	noBody := sha256.Sum256(nil)
	address, _, err := signer.NewSigner().PresignHTTP(t.Context(), credentials, request, hex.EncodeToString(noBody[:]), "kafka-cluster", "eu-west-1", signedAt)
	testkit.Must(t, err)
	signed, err := url.Parse(address)
	testkit.Must(t, err)
	testkit.Same(t, login.Name(), "AWS_MSK_IAM")
	testkit.Same(t, len(signed.Query()), 8)
	for name, want := range signed.Query() {
		testkit.Same(t, sent[strings.ToLower(name)], want[0])
	}
}
