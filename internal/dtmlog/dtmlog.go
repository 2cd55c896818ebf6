// Package dtmlog sends the logs of DTM's server and client to slog. Import it for that effect.
package dtmlog

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/dtm-labs/logger"

	_ "seckill/internal/dtmlog/level"
	"seckill/internal/redact"
)

const maxLine = 300

func init() { logger.WithLogger(adapter{}) }

// adapter drops DTM's debug and info lines: they hold headers, payloads and the store's password.
type adapter struct{}

func (adapter) Debugf(string, ...any) {}

func (adapter) Infof(string, ...any) {}

func (a adapter) Warnf(format string, args ...any) { a.Errorf(format, args...) }

// Errorf logs at debug level. DTM reports each refusal and each retry as an error,
// and the branch or the settler has already said what matters about those.
func (adapter) Errorf(format string, args ...any) {
	line, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\ngoroutine ")
	line = redact.URLs(line)
	slog.Debug("dtm", "message", line[:min(len(line), maxLine)])
}
