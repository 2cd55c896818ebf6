// Package level sets LOG_LEVEL before DTM's logger reads it at import and complains on stderr.
// It imports nothing but os, which is what gets it initialised first.
package level

import "os"

func init() { _ = os.Setenv("LOG_LEVEL", "error") }
