package console_test

import (
	"fmt"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// These give a browser a visitor's verbs, for tests that read whole pages.

func (b *browser) get(path string) reply {
	b.t.Helper()
	b.open(path)
	return b.page()
}

// submit opens a form, and sends it.
func (b *browser) submit(path string, pairs ...string) reply {
	b.t.Helper()
	b.open(path)
	return b.send(pairs...)
}

// send fills in the page's form with names and values in turn, presses its button, and waits for the next page.
func (b *browser) send(pairs ...string) reply {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.fill(pairs[i], pairs[i+1])
	}
	b.holds(`window.sent = true, document.querySelector("main form[method=post] button").click() ?? true`)
	b.holds(`!window.sent`)
	return b.page()
}

func (b *browser) page() reply {
	b.t.Helper()
	parts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](
		`[String(performance.getEntriesByType("navigation")[0].responseStatus), location.pathname, location.search, document.documentElement.outerHTML]`))
	require.NoError(b.t, err)
	page := reply{path: parts[1], query: parts[2], html: parts[3], text: textOf(parts[3])}
	_, err = fmt.Sscan(parts[0], &page.status)
	require.NoError(b.t, err)
	return page
}
