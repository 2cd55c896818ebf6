package console_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// visitor uses the console without a browser, and so without its scripts.
type visitor struct {
	t      *testing.T
	url    string
	client *http.Client
}

// reply is where a request ended up. Its text is the page without its tags.
type reply struct {
	status                  int
	path, query, html, text string
}

func newVisitor(t *testing.T, consoleURL string) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{t: t, url: consoleURL, client: &http.Client{Jar: jar}}
}

func loggedIn(t *testing.T, consoleURL, token string) visitor {
	v := newVisitor(t, consoleURL)
	require.Equal(t, "/healthz", v.post("/login", "token", token, "next", "/healthz").path)
	return v
}

func (w world) visitor() visitor { return loggedIn(w.t, w.ConsoleURL, w.OperatorToken) }

func (v visitor) get(path string) reply { return v.send(http.MethodGet, path, nil, nil) }

// post sends a form, given as names and values in turn.
func (v visitor) post(path string, pairs ...string) reply {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, form, nil)
}

var tags = regexp.MustCompile(`<[^>]*>`)

func textOf(page string) string {
	return html.UnescapeString(strings.Join(strings.Fields(tags.ReplaceAllString(page, " ")), " "))
}

func (v visitor) send(method, path string, form url.Values, headers map[string]string) reply {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(form.Encode()))
	require.NoError(v.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return reply{response.StatusCode, response.Request.URL.Path, response.Request.URL.RawQuery, string(body), textOf(string(body))}
}

var (
	inputs  = regexp.MustCompile(`<input[^>]* name="([^"]+)" value="([^"]*)"|<input type="checkbox" name="([^"]+)" checked`)
	anchors = regexp.MustCompile(`<a [^>]*href="([^"]+)"[^>]*>([^<]*)`)
)

// submit opens a form, changes the fields that are given as names and values in turn, and sends it.
func (v visitor) submit(path string, pairs ...string) reply {
	v.t.Helper()
	return v.post(path, append(v.open(path), pairs...)...)
}

// open returns what a form's inputs begin with, as names and values in turn.
func (v visitor) open(path string) (pairs []string) {
	v.t.Helper()
	page := v.get(path)
	require.Equal(v.t, http.StatusOK, page.status, page.text)
	for _, input := range inputs.FindAllStringSubmatch(page.html, -1) {
		switch {
		case input[3] != "":
			pairs = append(pairs, input[3], "on")
		case !strings.Contains(input[0], `"checkbox"`):
			pairs = append(pairs, input[1], html.UnescapeString(input[2]))
		}
		if name, old := strings.CutPrefix(input[1], "old_"); old && regexp.MustCompile(`<(select|textarea) name="`+name+`"`).MatchString(page.html) {
			pairs = append(pairs, name, html.UnescapeString(input[2]))
		}
	}
	return pairs
}

// link returns where the first link whose text starts with text leads, or "".
func (r reply) link(text string) string {
	for _, anchor := range anchors.FindAllStringSubmatch(r.html, -1) {
		if strings.HasPrefix(html.UnescapeString(anchor[2]), text) {
			return html.UnescapeString(anchor[1])
		}
	}
	return ""
}

// find returns what the group of a pattern matches in the page's HTML.
func (r reply) find(t *testing.T, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.html)
	require.NotNil(t, match, "%s is not in: %s", pattern, r.text)
	return html.UnescapeString(match[1])
}
