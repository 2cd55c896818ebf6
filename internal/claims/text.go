package claims

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/jsonx"
)

// AnyText reads a name that was cut in the middle of a character, which must not lock its owner out.
var AnyText = jsontext.AllowInvalidUTF8(true)

// Text is a verified token's claims as its JSON has them. Most requests never need them decoded.
type Text []byte

// Claims decodes them all.
func (t Text) Claims() (all map[string]any) {
	_ = json.Unmarshal(t, &all, AnyText) // verifying the token has decoded the same text
	return all
}

// MarshalJSON mends broken characters, for which the reader would refuse every call that travels with this one.
func (t Text) MarshalJSON() ([]byte, error) {
	if jsontext.Value(t).IsValid() {
		return t, nil
	}
	return jsonx.Marshal(t.Claims()), nil
}

// UnmarshalJSON keeps the text.
func (t *Text) UnmarshalJSON(text []byte) error {
	*t = bytes.Clone(text)
	return nil
}
