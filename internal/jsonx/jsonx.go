// Package jsonx fixes the JSON options that every part of the system uses.
package jsonx

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The escapes are those of encoding/json, which DTM's client applies to a payload anyway:
// a size measured here is the size that DTM stores. Sorted maps make equal values equal bytes.
var encoding = json.JoinOptions(
	json.Deterministic(true),
	jsontext.EscapeForHTML(true),
	jsontext.EscapeForJS(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true), // Our types have none, and looking for them costs a tenth of the time.
)

// Marshal encodes one of the project's own types, which cannot fail.
func Marshal(value any) []byte {
	encoded, err := json.Marshal(value, encoding)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Write encodes value to w.
func Write(w io.Writer, value any) error { return json.MarshalWrite(w, value, encoding) }

// Unmarshal decodes what another role wrote. It skips unknown fields, so that roles can be upgraded one by one.
func Unmarshal(data []byte, value any) error { return json.Unmarshal(data, value) }

// Read is Unmarshal for a whole reader.
func Read(r io.Reader, value any) error { return json.UnmarshalRead(r, value) }
