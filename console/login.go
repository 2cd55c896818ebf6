package console

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const (
	loginCookie   = "seckill_console"
	loginLifetime = 12 * time.Hour
)

var errUnknownToken = problem.New(problem.Unauthorized, "that is neither a staff token nor the operator token")

// identify finds out whose token this is. The API is asked at each request, so a revoked token's logins end at once.
func (v *visit) identify(token string) error {
	if operator := v.service.config.OperatorToken; operator.Accepts(token) {
		v.member, v.shop.Token = shopapi.Me{Name: orderapi.ActorOperator, Role: shopapi.Admin}, operator.Current
		return nil
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errUnknownToken
	}
	me, err := shopapi.GetMe.Call(v.ctx, v.shop.As(token), shopapi.None{})
	if err != nil && !isOutage(err) {
		return errUnknownToken
	}
	v.member, v.shop.Token = me, token
	return err
}

// sendToLogin leads to the login, and from there back to the form or the page that the visitor was on.
func (v *visit) sendToLogin(route route) error {
	if !v.isPost() {
		return v.redirect(withParameter("/login", "next", v.here()), "")
	}
	next := v.here()
	if strings.HasPrefix(route.pattern, http.MethodPost) { // a button, which has no page of its own
		next = homePath
		if from, err := url.Parse(v.Referer()); err == nil && from.Host != "" {
			next = withParameter(from.RequestURI(), "done", "")
		}
	}
	return v.redirect(withParameter("/login", "next", next), "login-ended")
}

func (v *visit) login() error {
	page := view{Template: "login", Title: "Log in", Data: v.FormValue("next")}
	if !v.isPost() {
		return v.render(page)
	}
	// The token is often pasted from `seckill env`, quotes and all.
	token := strings.Trim(v.PostFormValue("token"), " \t\r\n'\"")
	if page.Problem = v.identify(token); page.Problem != nil {
		return v.render(page)
	}
	// An operator's login is sealed with the very token that was typed, so it ends when that one is retired.
	key := v.service.config.OperatorToken.Current
	if v.service.config.OperatorToken.Accepts(token) {
		key = token
	}
	v.setCookie(&http.Cookie{Name: loginCookie, Value: seal(key, token, time.Now().Add(loginLifetime)), HttpOnly: true}, loginLifetime)
	return v.redirect(localPath(v.FormValue("next"), homePath), "")
}

func (v *visit) logout() error {
	v.setCookie(&http.Cookie{Name: loginCookie, HttpOnly: true}, -time.Second)
	return v.redirect("/login", "")
}

func (v *visit) setCookie(cookie *http.Cookie, lifetime time.Duration) {
	cookie.Path, cookie.MaxAge, cookie.SameSite = "/", int(lifetime.Seconds()), http.SameSiteLaxMode
	cookie.Secure = v.TLS != nil || v.Header.Get("X-Forwarded-Proto") == "https"
	http.SetCookie(v.writer, cookie)
}

// cookieToken returns the token that the visitor logged in with, or "".
func (v *visit) cookieToken() string {
	cookie, err := v.Cookie(loginCookie)
	if err != nil {
		return ""
	}
	operator := v.service.config.OperatorToken
	return cmp.Or(unseal(operator.Current, cookie.Value), unseal(operator.Previous, cookie.Value))
}

// seal encrypts a token with its time of expiry. So any instance can read the cookie, and the console stores nothing.
func seal(key, token string, expires time.Time) string {
	plain := strconv.FormatInt(expires.Unix(), 10) + " " + token
	return base64.RawURLEncoding.EncodeToString(cookieCipher(key).Seal(nil, nil, []byte(plain), nil))
}

func unseal(key, value string) (token string) {
	sealed, _ := base64.RawURLEncoding.DecodeString(value)
	plain, err := cookieCipher(key).Open(nil, nil, sealed, nil)
	expiry, token, _ := strings.Cut(string(plain), " ")
	if seconds, _ := strconv.ParseInt(expiry, 10, 64); key == "" || err != nil || time.Now().Unix() >= seconds {
		return ""
	}
	return token
}

func cookieCipher(key string) cipher.AEAD {
	derived := sha256.Sum256([]byte(loginCookie + key))
	block, _ := aes.NewCipher(derived[:])          // fails only for a key of another length
	aead, _ := cipher.NewGCMWithRandomNonce(block) // fails only for another cipher than AES
	return aead
}
