// Package redact takes credentials out of text that people will read.
package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// Hidden stands where a credential may have been.
const Hidden = "xxxxx"

var urlInText = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"<>]+`)

// URLs hides the user, the password and the query of each URL in text. Nothing tells
// a credential from another parameter, so the whole query goes.
func URLs(text string) string { return urlInText.ReplaceAllStringFunc(text, hide) }

// URL is URLs for a text that is one address. That may have no scheme, or the spaces and quotes at which a URL in a text would end.
func URL(address string) string {
	if start := urlInText.FindStringIndex(address); start == nil || start[0] > 0 {
		return strings.TrimPrefix(hide("none://"+address), "none://")
	}
	return hide(address)
}

// IsWholeInText reports whether URLs would find all of an address in a text, such as an error that quotes it.
func IsWholeInText(address string) bool { return urlInText.FindString(address) == address }

var pathInURL = regexp.MustCompile(`(://[^/\s"<>]+/)[^\s"<>]+`)

// URLsAndPaths hides each URL's path too, which is where some receivers of webhooks have their secret.
func URLsAndPaths(text string) string { return pathInURL.ReplaceAllString(URLs(text), "${1}"+Hidden) }

func hide(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	parsed, err := url.Parse(address)
	// Text that does not parse may have a password with a slash in it, so all before its last @ goes.
	if err != nil || parsed.User != nil {
		authority := rest
		if end := strings.IndexAny(rest, "/?#"); err == nil && end >= 0 {
			authority = rest[:end]
		}
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			rest = Hidden + rest[at:]
		}
	}
	if base, _, hasQuery := strings.Cut(rest, "?"); hasQuery {
		rest = base + "?" + Hidden
	}
	return scheme + "://" + rest
}
