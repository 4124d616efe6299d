package kafkaclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/twmb/franz-go/pkg/sasl"
	mskiam "github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"beckon/internal/base/webcall"
	"beckon/internal/model/config"
)

const (
	credentialsTimeout = 10 * time.Second
	// awsRenewal is how long before their expiry AWS's credentials are renewed. MSK ends a session
	// with its credentials, and refuses one that would be too short.
	awsRenewal = 5 * time.Minute
)

// ErrNoCredentials is wrapped when a login fails before the broker has been asked.
var ErrNoCredentials = errors.New("no credentials")

func mechanism(login config.SASL) (sasl.Mechanism, error) {
	switch login.Mechanism {
	case "plain":
		return plain.Auth{User: login.User, Pass: login.Password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: login.User, Pass: login.Password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: login.User, Pass: login.Password}.AsSha512Mechanism(), nil
	case "oauthbearer":
		return bearerLogin(login), nil
	case "aws-msk-iam":
		return iamLogin(), nil
	}
	return nil, fmt.Errorf("kafka sasl mechanism %q is unknown; use plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam", login.Mechanism)
}

func bearerLogin(login config.SASL) sasl.Mechanism {
	token := newIssuer(login, time.Now).token
	if login.TokenFile != "" {
		token = func(context.Context) (string, error) { return readToken(login.TokenFile) }
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		text, err := token(ctx)
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("%w: %w", ErrNoCredentials, err)
		}
		return oauth.Auth{Token: text, Extensions: login.Extensions}, nil
	})
}

func readToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("token_file: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if token == "" {
		return "", fmt.Errorf("token_file %s is empty", path)
	}
	return token, nil
}

// issuer gets tokens by OAuth's grant of client credentials, and shares each among
// the connections of a client.
type issuer struct {
	grant clientcredentials.Config
	// client follows no redirect, which could take the secret to another host.
	client *http.Client
	now    func() time.Time

	mu              sync.Mutex
	latest          string
	renewAt, expiry time.Time
}

func newIssuer(login config.SASL, now func() time.Time) *issuer {
	return &issuer{now: now, client: webcall.NewClient(1, credentialsTimeout), grant: clientcredentials.Config{
		TokenURL: login.TokenURL, ClientID: login.ClientID, ClientSecret: login.ClientSecret, Scopes: strings.Fields(login.Scope),
	}}
}

func (i *issuer) token(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.now().Before(i.renewAt) {
		return i.latest, nil
	}
	issued, err := i.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, i.client))
	now := i.now()
	switch {
	case err == nil && issued.Expiry.IsZero():
		return issued.AccessToken, nil
	case err == nil:
		i.latest = issued.AccessToken
		i.expiry = now.Add(time.Until(issued.Expiry))
	case i.expiry.Sub(now) < credentialsTimeout:
		return "", issuerError(err)
	default:
		slog.Warn("Kafka's token could not be renewed, and is used until it expires", "expiry", i.expiry, "cause", issuerError(err))
	}
	// A broker ends a session when its token expires, so a token is renewed long before it is spent.
	i.renewAt = now.Add(i.expiry.Sub(now) / 2)
	return i.latest, nil
}

// issuerError leaves out the address and the answer's body, since either may hold a secret.
func issuerError(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("token_url answered with status %d and the error %.40q; check client_id, client_secret and scope",
			refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("token_url: %w", err)
}

// iamLogin finds credentials as AWS's own tools do, and not before the first login.
func iamLogin() sasl.Mechanism {
	renewEarly := awsconfig.WithCredentialsCacheOptions(func(cache *aws.CredentialsCacheOptions) { cache.ExpiryWindow = awsRenewal })
	load := sync.OnceValues(func() (aws.Config, error) { return awsconfig.LoadDefaultConfig(context.Background(), renewEarly) })
	return mskiam.ManagedStreamingIAM(func(ctx context.Context) (mskiam.Auth, error) {
		settings, err := load()
		if err != nil {
			return mskiam.Auth{}, fmt.Errorf("%w: AWS's settings: %w", ErrNoCredentials, err)
		}
		ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
		defer cancel()
		found, err := settings.Credentials.Retrieve(ctx)
		// The library's error quotes what the program printed, secrets included.
		if _, isProgram := errors.AsType[*processcreds.ProviderError](err); isProgram {
			return mskiam.Auth{}, fmt.Errorf("%w: the credential_process of AWS's profile gave none; run it to see why", ErrNoCredentials)
		}
		if err != nil {
			return mskiam.Auth{}, fmt.Errorf("%w: give the process an AWS role, profile or access key: %w", ErrNoCredentials, err)
		}
		return mskiam.Auth{AccessKey: found.AccessKeyID, SecretKey: found.SecretAccessKey, SessionToken: found.SessionToken}, nil
	})
}
