// Package page is cursor paging, the same on every list.
package page

import (
	"bytes"
	"encoding/base64"
	"slices"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

// The sizes of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// Request asks for the page after Cursor.
type Request struct {
	Limit  int    `json:"limit,omitzero" query:"limit" minimum:"1" maximum:"1000" doc:"The most items in the page; by default, 50."`
	Cursor string `json:"cursor,omitzero" query:"cursor" doc:"The previous page's next."`
}

// Size is the number of items to return.
func (r Request) Size() int {
	if r.Limit <= 0 {
		return DefaultLimit
	}
	return min(r.Limit, MaxLimit)
}

// Position decodes the cursor into position, which it leaves alone on the first page.
func (r Request) Position(position any) error {
	if r.Cursor == "" {
		return nil
	}
	text, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	if err != nil || jsonx.Unmarshal(text, position) != nil {
		return problem.Field("cursor", "not a value that this list gave as next")
	}
	return nil
}

// List is one page. Next is nil on the last.
type List[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

// IsEmpty reports whether the JSON of a List has no items, without the cost of decoding one that has.
func IsEmpty(text []byte) bool { return bytes.HasPrefix(text, []byte(`{"items":[]`)) }

// Join returns the JSON of a List whose items are those of some JSON arrays, as jsonx has written them.
func Join(arrays [][]byte, next *string) []byte {
	var items [][]byte
	for _, array := range arrays {
		if len(array) > len("[]") {
			items = append(items, array[1:len(array)-1])
		}
	}
	return slices.Concat([]byte(`{"items":[`), bytes.Join(items, []byte(",")), []byte(`],"next":`), jsonx.Marshal(next), []byte("}"))
}

// Of makes a page from rows fetched with a limit of Size()+1: the extra row shows that there is more.
func Of[T any](request Request, rows []T, position func(T) any) List[T] {
	size := request.Size()
	if len(rows) <= size {
		return List[T]{Items: rows}
	}
	return List[T]{Items: rows[:size], Next: Cursor(position(rows[size-1]))}
}

// Cursor encodes a position for Request.Position.
func Cursor(position any) *string {
	return new(base64.RawURLEncoding.EncodeToString(jsonx.Marshal(position)))
}

// Map converts the items of a page.
func Map[From, To any](list List[From], convert func(From) To) List[To] {
	items := make([]To, len(list.Items))
	for i, item := range list.Items {
		items[i] = convert(item)
	}
	return List[To]{Items: items, Next: list.Next}
}
