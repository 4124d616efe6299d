package segment

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"beckon/test/kit/testkit"
)

// home stands in for a bundler, by mapping the package's name to its build for a script tag.
const home = `<!doctype html>
<link rel="icon" href="data:,">
<script src="/library.js"></script>
<script type="importmap">{"imports": {"@segment/analytics-next": "/module.js"}}</script>`

func TestTheBrowser(t *testing.T) {
	t.Parallel()
	library := filepath.Join(libraries(t), "node_modules/@segment/analytics-next/dist/umd/index.js")
	pages := http.NewServeMux()
	site, otherSite := httptest.NewServer(pages), httptest.NewServer(pages)
	t.Cleanup(site.Close)
	t.Cleanup(otherSite.Close)
	r := newRig(t, site.URL)
	r.server.Start()
	serve := func(path, kind, text string) {
		pages.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, text)
		})
	}
	serve("/{$}", "text/html", home)
	serve("/module.js", "text/javascript", "export const { AnalyticsBrowser } = AnalyticsNext;")
	serve("/page.mjs", "text/javascript", fromGuide(t, "page.mjs", shownServer, r.server.URL))
	pages.HandleFunc("/library.js", func(w http.ResponseWriter, request *http.Request) { http.ServeFile(w, request, library) })
	signature := r.node(`
		analytics.identify({ userId: "ann", traits: { email: "ann@example.com" } });
		await analytics.closeAndFlush();
		console.log(sign("ann"));`)
	b := openBrowser(t, site.URL, otherSite.URL, r.server.URL)

	// Neither a link nor a page can say who the visitor is.
	b.open(site.URL + "/?ajs_uid=ann&ajs_aid=chosen-by-whoever-made-the-link")
	visitor := "beckon.anon:" + b.run(`await analytics.page({ sku: "guest" }); return (await analytics.user()).anonymousId();`)
	if strings.Contains(visitor, "chosen") {
		t.Errorf("a link chose the id %s", visitor)
	}
	r.expect(visitor, "guest", nil)
	b.run(`await analytics.identify("ann", { email: "other@example.com" }); await analytics.track("Product Added", { sku: "unsigned" });`)
	r.expect(visitor, "unsigned", nil)

	b.run(fmt.Sprintf(`await signIn("ann", %q);
		await analytics.track("Order Completed", { sku: "not listed" });
		await analytics.track("Product Added", { sku: "signed" });`, signature))
	r.expect("ann", "signed", "ann@example.com")

	// The next page has no signature yet, and the link holds.
	b.open(site.URL)
	b.run(`await analytics.page({ sku: "linked" });`)
	r.expect("ann", "linked", "ann@example.com")

	b.open(otherSite.URL)
	b.run(`await analytics.track("Product Added", { sku: "from another site" });`)
	b.open(site.URL)
	b.run(`await analytics.page({ sku: "last" });`)
	r.expect("ann", "last", "ann@example.com")
}

// browser can resolve no name. It fails the test if a page asks for anything but the test's own servers.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, servers ...string) browser {
	// Chromium's sandbox cannot start as root, which is how containers run tests.
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(testkit.Browser(t)), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	limited, cancel := context.WithTimeout(context.Background(), patience)
	allocator, stop := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var mu sync.Mutex
	var asked []string
	t.Cleanup(func() {
		closeTab()
		stop()
		cancel()
		mu.Lock()
		defer mu.Unlock()
		if len(asked) == 0 {
			t.Error("no request was seen")
		}
		for _, address := range asked {
			if !slices.ContainsFunc(servers, func(server string) bool { return strings.HasPrefix(address, server+"/") }) {
				t.Errorf("a page asked for %s", address)
			}
		}
	})
	testkit.Must(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
			mu.Lock()
			defer mu.Unlock()
			asked = append(asked, sent.Request.URL)
		}
	}))
	return browser{t, ctx}
}

func (b browser) open(address string) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.ctx, chromedp.Navigate(address)))
}

// run runs a function's body that has the exports of the guide's page, and returns any text that it does.
func (b browser) run(body string) string {
	b.t.Helper()
	script := `import("/page.mjs").then(async ({ analytics, signIn }) => {` + body + `}).then((text) => text ?? "")`
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	testkit.Must(b.t, err)
	return text
}
