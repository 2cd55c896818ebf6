package web

import (
	"reflect"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

// schemas collects the named schemas of the Go types that the handlers read and write.
type schemas openapi3.Schemas

func (s schemas) of(t reflect.Type) *openapi3.SchemaRef {
	if values, ok := enums[t]; ok {
		return openapi3.NewStringSchema().WithEnum(values...).NewRef()
	}
	switch t {
	case reflect.TypeFor[time.Time]():
		return openapi3.NewDateTimeSchema().NewRef()
	case reflect.TypeFor[shopapi.End]():
		return openapi3.NewDateTimeSchema().WithNullable().NewRef()
	}
	schema := openapi3.NewSchema()
	switch t.Kind() {
	case reflect.Pointer:
		return s.of(t.Elem())
	case reflect.Struct:
		return s.object(t)
	case reflect.String:
		schema = openapi3.NewStringSchema()
	case reflect.Bool:
		schema = openapi3.NewBoolSchema()
	case reflect.Int, reflect.Int64:
		schema = openapi3.NewInt64Schema()
	case reflect.Slice:
		schema = openapi3.NewArraySchema()
		schema.Items = s.of(t.Elem())
	case reflect.Map:
		schema = openapi3.NewObjectSchema()
		schema.AdditionalProperties.Schema = s.of(t.Elem())
	}
	return schema.NewRef()
}

// object requires each field that is always written. The API refuses a body with any other field.
func (s schemas) object(t reflect.Type) *openapi3.SchemaRef {
	name, schema := schemaName(t), openapi3.NewObjectSchema()
	rules, isBody := bodies()[t]
	if isBody {
		schema.WithoutAdditionalProperties()
	}
	for field := range t.Fields() {
		property, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := s.of(field.Type)
		if rule, ok := rules[property]; ok {
			value = rule.NewRef()
		}
		if options == "" {
			schema.Required = append(schema.Required, property)
			value.Value.Nullable = !isBody && field.Type.Kind() == reflect.Pointer
		}
		schema.Properties[property] = value
	}
	s[name] = schema.NewRef()
	return openapi3.NewSchemaRef("#/components/schemas/"+name, schema)
}

func schemaName(t reflect.Type) string {
	if items, isList := t.FieldByName("Items"); isList {
		return items.Type.Elem().Name() + "List"
	}
	if t == reflect.TypeFor[problem.Error]() {
		return "Problem"
	}
	return t.Name()
}
