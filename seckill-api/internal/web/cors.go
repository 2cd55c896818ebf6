package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"seckill/seckill-api/shopapi"
)

// A browser leaves its scheme's usual port out of the Origin header.
var usualPorts = map[string]string{"http": ":80", "https": ":443"}

// allowOrigins lets the pages of the given sites call the API.
func allowOrigins(given []string) (echo.MiddlewareFunc, error) {
	origins := make([]string, len(given))
	for i, origin := range given {
		origins[i] = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(origin), "/"))
		parsed, err := url.Parse(origins[i])
		if origins[i] != "*" && (err != nil || parsed.Host == "" || origins[i] != parsed.Scheme+"://"+parsed.Host) {
			return nil, fmt.Errorf("CORS origin %q: write a scheme and a host, like https://shop.example.com", origin)
		}
		origins[i] = strings.TrimSuffix(origins[i], usualPorts[parsed.Scheme])
	}
	return middleware.CORSWithConfig(middleware.CORSConfig{
		AllowOrigins:  origins,
		AllowMethods:  []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowHeaders:  []string{echo.HeaderAuthorization, echo.HeaderContentType, shopapi.KeyHeader},
		ExposeHeaders: []string{echo.HeaderLocation, echo.HeaderRetryAfter},
		MaxAge:        3600,
	}), nil
}
