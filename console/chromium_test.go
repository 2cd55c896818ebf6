package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// browser is a tab of a real Chromium. The test fails if a page raises an alert or an
// exception, breaks the content policy, or makes a request of anyone but the console.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string

	mutex      sync.Mutex
	complaints []string
}

// chromium is the one browser that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	allocator, _ := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, _ := chromedp.NewContext(allocator)
	closeChromium = func() { _ = chromedp.Cancel(ctx) }
	return ctx, chromedp.Do(ctx)
})

var closeChromium = func() {}

// newBrowser has cookies of its own, and is in Shanghai.
func newBrowser(t *testing.T, consoleURL string) *browser {
	shared, err := chromium()
	require.NoError(t, err, "these tests need Chromium on PATH; make test installs it")
	ctx, closeTab := chromedp.NewContext(shared, chromedp.WithNewBrowserContext())
	b := &browser{t: t, ctx: ctx, url: consoleURL}
	t.Cleanup(func() {
		closeTab()
		b.mutex.Lock()
		defer b.mutex.Unlock()
		require.Empty(t, b.complaints)
	})
	require.NoError(t, chromedp.Listen(ctx, b.watch))
	_, err = chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Shanghai"})
	require.NoError(t, err)
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

// browser logs in with a token, and opens a page.
func (w world) browser(token, path string) *browser {
	b := newBrowser(w.t, w.ConsoleURL)
	b.open(path)
	b.logIn(token)
	return b
}

func (b *browser) watch(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch event := event.(type) {
	case *page.EventJavascriptDialogOpening:
		b.complaints = append(b.complaints, "alert: "+event.Message)
		go func() {
			_, _ = chromedp.Call(b.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}()
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, event.ExceptionDetails.Text+" "+event.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if event.Entry.Source == log.EntrySourceSecurity {
			b.complaints = append(b.complaints, event.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if address := event.Request.URL; !strings.HasPrefix(address, b.url+"/") && !strings.HasPrefix(address, "data:") {
			b.complaints = append(b.complaints, "request for "+address)
		}
	}
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, actions...))
}

func (b *browser) open(path string) { b.do(chromedp.Navigate(b.url + path)) }

// holds waits for a JavaScript condition. It outlasts the loading of a page and the refresh of a part.
func (b *browser) holds(condition string) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Log(condition, "\n", text)
		}
	}()
	eventually(b.t, func() bool {
		held, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+")"))
		return err == nil && held
	})
}

func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text))
}

// press clicks the link, button or label with a text, once there is one.
func (b *browser) press(text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf(`[...document.querySelectorAll("main :is(a, button:enabled, label)")].find(e => e.textContent.trim().startsWith(%q)).click() ?? true`, text))
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.holds(fmt.Sprintf(`(e => (e.value = %q, e.dispatchEvent(new Event("input", {bubbles: true}))))(document.querySelector("main [name=%s]"))`, text, name))
}

// fits checks that nothing on the page is out of view or has become markup, at 1280 px and on a phone.
// With SCREENSHOTS set to a folder, it leaves a picture of each there.
func (b *browser) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprint(name, "-", width, ".png")), picture, 0o600))
		}
		b.holds(`!document.querySelector("main :not(.brand) > img") && [document.documentElement, ...document.querySelectorAll(".scroll, fieldset label")].every(e => e.scrollWidth <= e.clientWidth)`)
	}
}

func (b *browser) logIn(token string) {
	b.t.Helper()
	b.fill("token", token)
	b.press("Log in")
	b.sees("nav", "Log out")
}
