package provider

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"beckon/test/kit/testkit"
)

const (
	bouncesTopic   = "arn:aws:sns:eu-west-1:123456789012:bounces"
	snsCertificate = "https://sns.eu-west-1.amazonaws.com/SimpleNotificationService-0a1b.pem"
)

var snsNoon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// amazon stands in for SNS. As a transport it answers every call itself, so nothing is dialled.
type amazon struct {
	t           *testing.T
	key         *rsa.PrivateKey
	certificate []byte
	status      int
	asked       []string
}

func newAmazon(t *testing.T) (*amazon, *sns) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	testkit.Must(t, err)
	a := &amazon{t: t, key: key, status: http.StatusOK}
	a.issueTo("sns.amazonaws.com")
	receiver := newSNS([]string{bouncesTopic}, time.Hour)
	receiver.service.client.Transport = a
	return a, receiver
}

func (a *amazon) issueTo(name string) {
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, NotBefore: snsNoon.Add(-time.Hour), NotAfter: snsNoon.Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &a.key.PublicKey, a.key)
	testkit.Must(a.t, err)
	a.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func (a *amazon) RoundTrip(r *http.Request) (*http.Response, error) {
	a.asked = append(a.asked, r.URL.String())
	w := httptest.NewRecorder()
	w.Header().Set("Location", "https://elsewhere.example/")
	answer(w, a.status, string(a.certificate))
	return w.Result(), nil
}

// message signs a notification with some fields changed, and then makes the later changes.
func (a *amazon) message(changes, later object) []byte {
	fields := object{
		"Type": "Notification", "MessageId": "m1", "TopicArn": bouncesTopic, "Message": "line\n\"é\"",
		"Timestamp": "2026-01-05T12:00:00.000Z", "SignatureVersion": "2", "SigningCertURL": snsCertificate,
	}
	for name, value := range changes {
		fields[name] = value
	}
	hash := crypto.SHA256
	if fields["SignatureVersion"] == "1" {
		hash = crypto.SHA1
	}
	digest := hash.New()
	for _, name := range []string{"Message", "MessageId", "Subject", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type"} {
		if value, given := fields[name].(string); given {
			digest.Write([]byte(name + "\n" + value + "\n"))
		}
	}
	signature, err := rsa.SignPKCS1v15(nil, a.key, hash, digest.Sum(nil))
	testkit.Must(a.t, err)
	fields["Signature"] = signature
	for name, value := range later {
		fields[name] = value
	}
	body, err := json.Marshal(fields)
	testkit.Must(a.t, err)
	return body
}

func TestSNSTakesWhatAmazonSigned(t *testing.T) {
	a, receiver := newAmazon(t)
	for _, changes := range []object{nil, {"SignatureVersion": "1"}, {"Subject": "Event"}, {"Subject": nil}} {
		published, err := receiver.receive(t.Context(), a.message(changes, nil), snsNoon)
		testkit.Must(t, err)
		testkit.Same(t, published, "line\n\"é\"")
	}
	testkit.Same(t, a.asked, []string{snsCertificate})

	for _, later := range []object{{"Message": "other"}, {"Subject": "added"}, {"SignatureVersion": "1"}, {"Type": "SubscriptionConfirmation"}} {
		if _, err := receiver.receive(t.Context(), a.message(nil, later), snsNoon); !errors.Is(err, ErrUnauthenticated) {
			t.Errorf("%v gave %v", later, err)
		}
	}
	_, err := receiver.receive(t.Context(), a.message(nil, nil), snsNoon.Add(2*time.Hour))
	testkit.Same(t, errors.Is(err, ErrUnauthenticated), true)
	testkit.Same(t, len(a.asked), 1)
}

func TestSNSTakesOnlyACertificateThatWasIssuedToIt(t *testing.T) {
	a, receiver := newAmazon(t)
	for name, taken := range map[string]bool{
		"sns-signing.ap-east-1.amazonaws.com": true, "sns-cn-north-1.amazonaws.com.cn": true, "sns-us-gov-west-1.amazonaws.com": true,
		"": false, "s3.amazonaws.com": false, "sns.amazonaws.com.example": false,
	} {
		a.issueTo(name)
		receiver.certificates.Purge()
		if _, err := receiver.receive(t.Context(), a.message(nil, nil), snsNoon); (err == nil) != taken {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestSNSCallsNobodyForAnotherTopicOrCertificate(t *testing.T) {
	a, receiver := newAmazon(t)
	bodies := [][]byte{
		nil, []byte(`{"notificationType":"Bounce"}`), a.message(object{"SignatureVersion": "3"}, nil),
		a.message(object{"TopicArn": "arn:aws:sns:eu-west-1:999999999999:bounces", "Type": "SubscriptionConfirmation"}, nil),
	}
	for old, changed := range map[string]string{
		"https": "http", "eu-west-1": "s3-eu-west-1", "-1.": "-2.", ".com/": ".com.example/", "com/": "com@example.com/",
		"m/": "m:8443/", "/Simple": "/x/../Simple", ".pem": ".pem?x", "0a1b.pem": "0a1b.txt",
	} {
		bodies = append(bodies, a.message(object{"SigningCertURL": strings.Replace(snsCertificate, old, changed, 1)}, nil))
	}
	for _, body := range bodies {
		if _, err := receiver.receive(t.Context(), body, snsNoon); !errors.Is(err, ErrUnauthenticated) {
			t.Errorf("%s gave %v", body, err)
		}
	}
	testkit.Same(t, len(a.asked), 0)
}

func TestSNSConfirmsOnlyAtAmazonAndIsAskedAgainAfterAFailure(t *testing.T) {
	a, receiver := newAmazon(t)
	confirmation := a.message(object{"Type": "SubscriptionConfirmation", "Token": "t&1", "SubscribeURL": "https://elsewhere.example/"}, nil)
	receive := func(status int) error {
		a.status = status
		published, err := receiver.receive(t.Context(), confirmation, snsNoon)
		testkit.Same(t, published, "")
		return err
	}
	testkit.Same(t, errors.Is(receive(http.StatusFound), ErrUnavailable), true)
	testkit.Must(t, receive(http.StatusOK))
	testkit.Same(t, errors.Is(receive(http.StatusBadGateway), ErrUnavailable), true)
	const confirming = "https://sns.eu-west-1.amazonaws.com/?Action=ConfirmSubscription&Token=t%261&TopicArn=arn%3Aaws%3Asns%3Aeu-west-1%3A123456789012%3Abounces"
	testkit.Same(t, a.asked, []string{snsCertificate, snsCertificate, confirming, confirming})
}

func TestTheHostOfATopic(t *testing.T) {
	for topic, host := range map[string]string{
		"arn:aws-cn:sns:cn-north-1:123456789012:a":        "sns.cn-north-1.amazonaws.com.cn",
		"arn:aws-us-gov:sns:us-gov-west-1:123456789012:a": "sns.us-gov-west-1.amazonaws.com",
		"arn:aws:sns:s3-eu-west-1:123456789012:a":         "", "bounces": "", bouncesTopic + ":a-subscription": "",
	} {
		testkit.Same(t, snsHost(topic), host)
	}
}
