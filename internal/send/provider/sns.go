package provider

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"beckon/internal/base/webcall"
)

// snsCertificatesKept is ample, as a region signs with one certificate for months.
const snsCertificatesKept = 64

var (
	snsTopic           = regexp.MustCompile(`^arn:aws(-cn|-us-gov)?:sns:([a-z]{2}(?:-[a-z]+)+-\d+):\d{12}:[\w-]+$`)
	snsCertificateFile = regexp.MustCompile(`^SimpleNotificationService-[0-9A-Za-z]{1,64}\.pem$`)
	// snsSigner covers sns.amazonaws.com, and the names that some regions have, such as sns-signing.REGION.amazonaws.com.
	snsSigner = regexp.MustCompile(`^sns(-[a-z0-9-]+)?(\.[a-z0-9-]+)?\.amazonaws\.com(\.cn)?$`)
	snsHashes = map[string]crypto.Hash{"1": crypto.SHA1, "2": crypto.SHA256}
)

// snsHost is that of SNS in a topic's region, or empty if the text is no topic's ARN.
func snsHost(topic string) string {
	parts := snsTopic.FindStringSubmatch(topic)
	if parts == nil {
		return ""
	}
	host := "sns." + parts[2] + ".amazonaws.com"
	if parts[1] == "-cn" {
		host += ".cn"
	}
	return host
}

// sns is the receiving end of some topics of Amazon's Simple Notification Service.
//
// Anyone can have Amazon sign a message, by publishing it to a topic of their own.
// So the topic is checked first, and the only hosts ever called are those of the
// configured topics.
type sns struct {
	topics       []string
	service      endpoint
	certificates *lru.Cache[string, *x509.Certificate]
	// fetching lets one certificate be fetched at a time, since that comes before a caller is known.
	fetching chan struct{}
}

func newSNS(topics []string, timeout time.Duration) *sns {
	certificates, _ := lru.New[string, *x509.Certificate](snsCertificatesKept) // fails only for a size below 1
	return &sns{
		topics: topics, service: endpoint{client: webcall.NewClient(1, timeout)},
		certificates: certificates, fetching: make(chan struct{}, 1),
	}
}

type snsMessage struct {
	Type, MessageID, TopicArn, Message, Timestamp string
	Subject                                       *string
	SubscribeURL, Token                           string
	SignatureVersion, SigningCertURL              string
	Signature                                     []byte
}

// receive authenticates a call, and returns what was published. It confirms a
// subscription, and then returns nothing.
func (s *sns) receive(ctx context.Context, body []byte, now time.Time) (published string, _ error) {
	var message snsMessage
	if json.Unmarshal(body, &message) != nil || len(message.Signature) == 0 {
		return "", fmt.Errorf("%w: it is no signed SNS message; turn off raw message delivery on the subscription", ErrUnauthenticated)
	}
	if err := s.verify(ctx, message, now); err != nil {
		return "", err
	}
	switch message.Type {
	case "Notification":
		return message.Message, nil
	case "SubscriptionConfirmation":
		return "", s.confirm(ctx, message)
	case "UnsubscribeConfirmation":
		slog.Warn("an SNS subscription has ended, so its bounces and complaints will not arrive", "topic", message.TopicArn)
	}
	return "", nil
}

func (s *sns) verify(ctx context.Context, message snsMessage, now time.Time) error {
	if !slices.Contains(s.topics, message.TopicArn) {
		return fmt.Errorf("%w: its topic is not among receipts.ses.topics", ErrUnauthenticated)
	}
	hash, known := snsHashes[message.SignatureVersion]
	if !known {
		return fmt.Errorf("%w: SignatureVersion must be 1 or 2", ErrUnauthenticated)
	}
	// A pattern for any region would also match the hosts of some S3 buckets.
	file, atSNS := strings.CutPrefix(message.SigningCertURL, "https://"+snsHost(message.TopicArn)+"/")
	if !atSNS || !snsCertificateFile.MatchString(file) {
		return fmt.Errorf("%w: SigningCertURL is not a certificate of SNS in the topic's region", ErrUnauthenticated)
	}
	certificate, err := s.certificate(ctx, message.SigningCertURL)
	if err != nil {
		return err
	}
	if !snsSigner.MatchString(certificate.Subject.CommonName) && !slices.ContainsFunc(certificate.DNSNames, snsSigner.MatchString) {
		return fmt.Errorf("%w: its certificate was not issued to SNS", ErrUnauthenticated)
	}
	key, isRSA := certificate.PublicKey.(*rsa.PublicKey)
	if !isRSA || now.Before(certificate.NotBefore) || now.After(certificate.NotAfter) {
		return fmt.Errorf("%w: its certificate is not valid now", ErrUnauthenticated)
	}
	digest := hash.New()
	digest.Write(message.signedText())
	if rsa.VerifyPKCS1v15(key, hash, digest.Sum(nil), message.Signature) != nil {
		return fmt.Errorf("%w: the signature is wrong", ErrUnauthenticated)
	}
	return nil
}

// signedText is the names and values of the signed fields, in order of name, each on a line.
func (m snsMessage) signedText() []byte {
	lines := []string{"Message", m.Message, "MessageId", m.MessageID}
	if m.Type == "Notification" {
		if m.Subject != nil {
			lines = append(lines, "Subject", *m.Subject)
		}
		lines = append(lines, "Timestamp", m.Timestamp)
	} else {
		lines = append(lines, "SubscribeURL", m.SubscribeURL, "Timestamp", m.Timestamp, "Token", m.Token)
	}
	lines = append(lines, "TopicArn", m.TopicArn, "Type", m.Type)
	return []byte(strings.Join(lines, "\n") + "\n")
}

// certificate trusts what it fetches because the connection proves that the host is SNS. Like
// Amazon's own library for Java, it follows no chain from the certificate itself.
func (s *sns) certificate(ctx context.Context, address string) (*x509.Certificate, error) {
	if known, found := s.certificates.Get(address); found {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.service.client.Timeout)
	defer cancel()
	select {
	case s.fetching <- struct{}{}:
		defer func() { <-s.fetching }()
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: other certificates are being fetched", ErrUnavailable)
	}
	if fetchedMeanwhile, found := s.certificates.Get(address); found {
		return fetchedMeanwhile, nil
	}
	text, err := s.get(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("%w: fetching the certificate from SNS: %w", ErrUnavailable, err)
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, fmt.Errorf("%w: SNS gave no certificate", ErrUnavailable)
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("%w: SNS gave a damaged certificate", ErrUnavailable)
	}
	s.certificates.Add(address, certificate)
	return certificate, nil
}

// confirm builds its own address from the topic and the token, so SubscribeURL can lead nowhere else.
func (s *sns) confirm(ctx context.Context, message snsMessage) error {
	query := url.Values{"Action": {"ConfirmSubscription"}, "TopicArn": {message.TopicArn}, "Token": {message.Token}}
	if _, err := s.get(ctx, "https://"+snsHost(message.TopicArn)+"/?"+query.Encode()); err != nil {
		slog.Warn("an SNS subscription could not be confirmed", "topic", message.TopicArn, "error", err)
		return fmt.Errorf("%w: confirming the subscription: %w", ErrUnavailable, err)
	}
	slog.Info("confirmed an SNS subscription", "topic", message.TopicArn)
	return nil
}

// get follows no redirect.
func (s *sns) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the url is not valid")
	}
	result := s.service.do(request, webcall.MaxReply)
	if result.Kind != Accepted {
		return nil, errors.New(result.Reason)
	}
	return result.body, nil
}
