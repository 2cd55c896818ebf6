package claims

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"seckill/internal/jsonx"
)

// Parse reads claims as people type them: tier=member, verified=true, level=3. A value is a text unless
// it is JSON for a number, true or false. In double quotes, it is always a text.
func Parse(pairs []string) (Set, error) {
	set := Set{}
	for _, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		if _, repeated := set[name]; !found || name == "" || repeated {
			return nil, fmt.Errorf("%.80q: write each claim once, as NAME=VALUE", pair)
		}
		set[name] = parseValue(text)
	}
	return set, nil
}

func parseValue(text string) (value any) {
	if jsonx.Unmarshal([]byte(text), &value) != nil || !IsScalar(value) {
		return text
	}
	return value
}

// Pairs writes claims as Parse reads them, in the order of their names.
func (s Set) Pairs() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		text, isText := s[name].(string)
		if !isText || parseValue(text) != any(text) || text != strings.TrimSpace(text) || strings.ContainsAny(text, "\r\n") {
			text = string(jsonx.Marshal(s[name]))
		}
		pairs = append(pairs, name+"="+text)
	}
	return pairs
}
