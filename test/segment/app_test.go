package segment

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// The app starts the library twice. The first has only the fetched settings to tell it
// where to send. The second cannot fetch any, and has only its defaults.
func TestKotlin(t *testing.T) {
	t.Parallel()
	r := newRig(t, shownSite)
	batches := make(chan struct{}, 1)
	routes := r.server.Config.Handler
	r.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		routes.ServeHTTP(w, request)
		if request.URL.Path != "/v1/b" {
			return
		}
		select {
		case batches <- struct{}{}:
		default:
		}
	})
	r.server.StartTLS()
	r.Write("server.der", string(r.server.Certificate().Raw))
	r.run("keytool", "-importcert", "-noprompt", "-file", r.Path("server.der"), "-keystore", r.Path("trusted"), "-storepass", "trusted")
	flags := append(r.javaFlags(), "-Djavax.net.ssl.trustStore="+r.Path("trusted"), "-Djavax.net.ssl.trustStorePassword=trusted")

	app := r.command("java", append(flags, "testdata/App.java", r.server.Listener.Addr().String(), publicKey)...)
	app.Stderr = os.Stderr
	input, err := app.StdinPipe()
	r.Must(err)
	r.Must(app.Start())
	ended := make(chan error, 1)
	go func() { ended <- app.Wait() }()
	seen := map[any]bool{}
	for !seen["by fetched settings"] || !seen["by default settings"] {
		select {
		case <-batches:
		case err := <-ended:
			t.Fatalf("the app ended after sending only %v: %v", seen, err)
		}
		r.Pass(time.Minute)
		reach := r.Reach()
		if !strings.HasPrefix(reach.User, "beckon.anon:") {
			t.Errorf("got %+v", reach)
		}
		seen[reach.Data["sku"]] = true
	}
	_, err = io.WriteString(input, "\n")
	r.Must(err)
	r.Must(<-ended)
}
