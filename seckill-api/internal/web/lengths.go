package web

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"seckill/internal/problem"
)

// checkBytes applies each maxLength tag under value to the text's bytes, which is what the columns are
// measured in. JSON Schema counts characters, as does a field with the tag unit:"characters".
func checkBytes(value reflect.Value) error {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			if err := checkBytes(value.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for _, limit := range limitsOf(value.Type()) {
			field := reflect.Indirect(value.Field(limit.field))
			if field.Kind() == reflect.String && limit.bytes > 0 && field.Len() > limit.bytes {
				return problem.Field(limit.name, "must be at most %d bytes of UTF-8", limit.bytes)
			}
			if err := checkBytes(field); err != nil {
				return err
			}
		}
	}
	return nil
}

// byteLimit is what the tags of an exported field say. With no limit, bytes is zero.
type byteLimit struct {
	field, bytes int
	name         string
}

// knownLimits has the limits of each struct type, because reading its tags costs more than decoding it.
var knownLimits sync.Map

func limitsOf(structType reflect.Type) (limits []byteLimit) {
	if known, found := knownLimits.Load(structType); found {
		return known.([]byteLimit)
	}
	for field := range structType.Fields() {
		limit := byteLimit{field: field.Index[0]}
		limit.name, _, _ = strings.Cut(cmp.Or(field.Tag.Get("json"), field.Tag.Get("query"), field.Tag.Get("path")), ",")
		if field.Tag.Get("unit") != "characters" {
			limit.bytes, _ = strconv.Atoi(field.Tag.Get("maxLength"))
		}
		if field.IsExported() {
			limits = append(limits, limit)
		}
	}
	knownLimits.Store(structType, limits)
	return limits
}
