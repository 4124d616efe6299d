package api

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"beckon/internal/base/jsonscan"
	"beckon/internal/model/config"
	"beckon/internal/server/live"
	"beckon/internal/setup/project"
)

// scope is what a token must be allowed in order to use a route.
type scope string

const (
	public scope = "public"
	ingest scope = "ingest"
	notify scope = "notify"
	read   scope = "read"
	admin  scope = "admin"
	// notifyOrRead is for what both a sender and an operator look at.
	notifyOrRead scope = "notify or read"
)

// maxKeyedBytes is how much of an unauthenticated body is searched for a write key:
// twice the largest batch that Segment itself takes.
const maxKeyedBytes = 1 << 20

var allScopes = []string{string(ingest), string(notify), string(read), string(admin)}

// choices are the scopes of which any one suffices.
func (s scope) choices() []string { return strings.Split(string(s), " or ") }

// scopesOf lists what a token may do. The scope admin includes the others.
func scopesOf(token *config.Token) []string {
	isAdmin := slices.Contains(token.Scopes, string(admin))
	scopes := []string{}
	for _, name := range allScopes {
		if isAdmin || slices.Contains(token.Scopes, name) {
			scopes = append(scopes, name)
		}
	}
	return scopes
}

func (s scope) allows(token *config.Token) bool {
	return slices.ContainsFunc(scopesOf(token), func(name string) bool { return slices.Contains(s.choices(), name) })
}

// followAccess rereads the config without waiting for a reload. A mistake in a scene
// fails a reload, and must not keep a withdrawn token valid.
func followAccess(p *project.Project) *followed[config.Access] {
	// The closure must not keep the project, with its lookup files, after a reload.
	path, unused := p.ConfigPath(), p.Files.Unused
	return &followed[config.Access]{
		what: "tokens and hosts", paths: []string{path}, value: p.Settings.Access,
		read: func(current config.Access) (config.Access, error) {
			edited, problems := config.Load(path, os.LookupEnv, unused...)
			if problems.Err() != nil {
				return current, errors.New("the config has mistakes, which `beckon check` lists, or names a variable that this process lacks")
			}
			if len(edited.Access.Tokens) == 0 && len(current.Tokens) > 0 {
				return current, errors.New("removing the last token would let everyone in; restart Beckon if that is meant")
			}
			current.Tokens = edited.Access.Tokens
			current.PublicKeys = edited.Access.PublicKeys
			current.Hosts = edited.Access.Hosts
			return current, nil
		},
	}
}

// who names the caller for a log: by its token, or else by its address.
func (c *call) who() string {
	if c.token != nil {
		return c.token.Name
	}
	if host, _, err := net.SplitHostPort(c.RemoteAddr); err == nil {
		return host
	}
	return c.RemoteAddr
}

// open reports whether the server has no tokens, and so lets everyone in.
func (c *call) open() bool { return len(c.access.Tokens) == 0 }

// admit refuses a caller who may not use the route.
func (c *call) admit(r route) (err error) {
	// A listed site's page may yet show a public key. A token from it stays refused.
	fromListedSite := r.writeKey && c.allowOrigin()
	otherSite := c.checkSite(r)
	if otherSite != nil && !fromListedSite {
		return otherSite
	}
	if c.open() || r.scope == public {
		return nil
	}
	if r.writeKey {
		err = c.readWriteKey()
	} else {
		c.token = c.identify()
	}
	switch {
	case err != nil:
		return err
	case c.publicKey != nil:
		return c.admitPublic()
	case otherSite != nil:
		return otherSite
	case c.token == nil && c.Header.Get("Authorization") != "":
		return c.challenge("the token is not known here; this route needs one with the scope %s", r.scope)
	case c.token == nil:
		return c.challenge("this route needs a bearer token with the scope %s", r.scope)
	case !r.scope.allows(c.token):
		return refuse(http.StatusForbidden, "the token %q lacks the scope %s, which this route needs", c.token.Name, r.scope)
	}
	return nil
}

// challenge never asks for Basic, which a browser would remember and then send
// on behalf of any page.
func (c *call) challenge(format string, args ...any) error {
	c.writer.Header().Set("WWW-Authenticate", `Bearer realm="beckon"`)
	return refuse(http.StatusUnauthorized, format, args...)
}

// identify returns the caller's token, or nil. It tries the cookie even after an
// unknown Authorization header, since that may be meant for a proxy in front.
func (c *call) identify() *config.Token {
	for _, secret := range c.credentials() {
		if token := c.tokenOf(secret); token != nil {
			return token
		}
	}
	token, _ := c.readCookie()
	return token
}

// credentials lists the parts of the Authorization header that may be a token.
func (c *call) credentials() []string {
	scheme, text, _ := strings.Cut(c.Header.Get("Authorization"), " ")
	text = strings.TrimSpace(text)
	switch strings.ToLower(scheme) {
	case "bearer":
		return []string{text}
	case "basic":
		// Request.BasicAuth insists on a colon, which Segment's own API does not.
		if login, err := base64.StdEncoding.DecodeString(text); err == nil {
			return strings.SplitN(string(login), ":", 2)
		}
	}
	return nil
}

// tokenOf compares digests, so that its timing reveals nothing of a token's text or length.
func (c *call) tokenOf(secret string) (found *config.Token) {
	offered := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	for i, token := range c.access.Tokens {
		known := sha256.Sum256([]byte(token.Token))
		if subtle.ConstantTimeCompare(offered[:], known[:]) == 1 {
			found = &c.access.Tokens[i]
		}
	}
	c.guessed = c.guessed || found == nil
	return found
}

// readWriteKey finds the token or the public key of one of Segment's calls.
func (c *call) readWriteKey() error {
	c.publicKey = c.publicKeyOf(c.credentials()...)
	if c.publicKey != nil {
		return nil
	}
	c.token = c.identify()
	if c.token != nil {
		return nil
	}
	offered, err := c.writeKeyInBody()
	if err != nil {
		return err
	}
	c.publicKey = c.publicKeyOf(offered)
	c.token = c.tokenOf(offered)
	if c.publicKey == nil && c.token == nil {
		return c.noWriteKey()
	}
	return nil
}

// writeKeyInBody leaves the body to be read again.
func (c *call) writeKeyInBody() (string, error) {
	// Until its key is known, the caller is a stranger.
	c.memory = c.public.memory
	defer func() {
		c.release()
		c.memory = c.server.memory
	}()
	var seen bytes.Buffer
	text := io.TeeReader(io.LimitReader(c.Body, maxKeyedBytes), &seen)
	c.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&seen, c.Body), c.Body}
	if strings.HasSuffix(strings.ToLower(c.Header.Get("Content-Encoding")), "gzip") {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return "", c.noWriteKey()
		}
		text = io.LimitReader(unzipped, maxKeyedBytes)
	}
	body, err := io.ReadAll(chargedReader{text, c})
	if errors.Is(err, live.ErrOverloaded) {
		return "", err
	}
	var keyed struct {
		WriteKey string `json:"writeKey"`
	}
	if err != nil || json.Unmarshal(jsonscan.TrimBOM(body), &keyed) != nil {
		return "", c.noWriteKey()
	}
	return keyed.WriteKey, nil
}

func (c *call) noWriteKey() error {
	return c.challenge("the write key must be a public key or a token with the scope %s, sent in the Authorization header or as writeKey in a JSON body of up to %d MiB",
		ingest, maxKeyedBytes>>20)
}
