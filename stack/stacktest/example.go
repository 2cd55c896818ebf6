package stacktest

import (
	"fmt"
	"testing"
)

// InExample stands in for the test that an Example function does not have, in Database and PackageStack.
type InExample struct{ testing.TB }

// Helper does nothing.
func (InExample) Helper() {}

// Name is the same for every example.
func (InExample) Name() string { return "an example" }

// Cleanup does nothing: what those two functions make lasts until Main returns.
func (InExample) Cleanup(func()) {}

// Errorf panics, which fails the example.
func (InExample) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
