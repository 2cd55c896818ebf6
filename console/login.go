package console

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"seckill/internal/problem"
	"seckill/internal/secret"
)

const (
	cookieName    = "seckill_console"
	loginLifetime = 12 * time.Hour
)

// private sends whoever has not logged in to the login page, and from there back.
func (s *Service) private(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.loggedIn(r):
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet:
			http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		default:
			http.Redirect(w, r, "/login?done=nothing", http.StatusSeeOther)
		}
	})
}

// The cookie is its time of expiry, signed with the token that was typed. So any instance can
// check it, it reveals nothing of the token, and it is good for just as long as that token is.
func (s *Service) loggedIn(r *http.Request) bool {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return false
	}
	expiry, signature, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	return err == nil && time.Now().Unix() < seconds && s.token.Signed(cookieName+expiry, signature)
}

func cookieValue(token string, expires time.Time) string {
	expiry := strconv.FormatInt(expires.Unix(), 10)
	return expiry + "." + secret.Pair{Current: token}.Sign(cookieName+expiry)
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (s *Service) loginForm(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, view{Template: "login", Title: "Log in", Data: r.FormValue("next")})
}

func (s *Service) login(w http.ResponseWriter, r *http.Request) error {
	// The token is often pasted from `seckill env`, quotes and all.
	token := strings.Trim(r.PostFormValue("token"), " \t\r\n'\"")
	if !s.token.Accepts(token) {
		refusal := problem.New(problem.Unauthorized, "that is not the operator token")
		return s.render(w, r, view{Template: "login", Title: "Log in", Problem: refusal, Data: r.FormValue("next")})
	}
	setCookie(w, r, cookieValue(token, time.Now().Add(loginLifetime)), loginLifetime)
	return redirect(w, r, localPath(r.FormValue("next")))
}

func (s *Service) logout(w http.ResponseWriter, r *http.Request) error {
	setCookie(w, r, "", -time.Second)
	return redirect(w, r, "/login")
}

// localPath keeps a link to the login page from leading to another site.
func localPath(next string) string {
	_, err := url.ParseRequestURI(next)
	if err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/transactions"
	}
	return next
}
