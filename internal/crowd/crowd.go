// Package crowd marks the work that the public asks for. There is no bound on how much of it arrives, so it gets
// connections of its own, to other roles and to MySQL, and can never take those that settling and payments need.
package crowd

import "context"

type key struct{}

// Mark returns a context for work that the public asked for.
func Mark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Unmark undoes Mark.
func Unmark(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, false) }

// Marked reports whether ctx is for work that the public asked for.
func Marked(ctx context.Context) bool { return ctx.Value(key{}) == true }
