package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"seckill/internal/jsonx"
	"seckill/seckill-api/shopapi"
)

// snapshot is an order, a payment or a sale as an event left it, with each field as people read it.
// A nested field has the names that lead to it, as in "variants 42 price".
type snapshot map[string]string

// The fields that move by themselves, or that the event's type and time already give.
var unremarkable = []string{"id", "now", "remaining", "paid_at", "ended_at", "gid"}

func dataOf(event shopapi.Event) (data map[string]any) {
	_ = jsonx.Unmarshal(event.Data, &data) // its row then says less
	return data
}

func (v *visit) snapshotOf(event shopapi.Event) snapshot {
	data, fields := dataOf(event), snapshot{}
	currency, _ := data["currency"].(string)
	var add func(name string, value any)
	add = func(name string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for key, inner := range value {
				if !slices.Contains(unremarkable, key) {
					add(strings.TrimSpace(name+" "+words(key)), inner)
				}
			}
		case []any:
			for _, item := range value {
				if object, ok := item.(map[string]any); ok {
					add(fmt.Sprint(name, " ", object["id"]), object)
				} else {
					fields[name] = strings.TrimPrefix(fmt.Sprint(fields[name], ", ", item), ", ")
				}
			}
		default:
			fields[name] = v.readable(name, value, currency)
		}
	}
	add("", data)
	return fields
}

func (v *visit) readable(name string, value any, currency string) string {
	if number, ok := value.(float64); ok {
		if strings.HasSuffix(name, "amount") || strings.HasSuffix(name, "price") {
			return money(int64(number), currency)
		}
		return english.Sprint(int64(number))
	}
	if strings.HasSuffix(name, " at") || name == "pay by" {
		return v.inZone(fmt.Sprint(value))
	}
	return fmt.Sprint(value)
}

// changesSince has a line for each field that was changed, added or removed.
func (s snapshot) changesSince(before snapshot) string {
	if before == nil {
		return ""
	}
	either := maps.Clone(before)
	maps.Copy(either, s)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if before[name] != s[name] {
			changes = append(changes, fmt.Sprintf("%s: %s → %s", name, cmp.Or(before[name], "none"), cmp.Or(s[name], "none")))
		}
	}
	return strings.Join(changes, "\n")
}
