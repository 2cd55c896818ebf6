package web

import (
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

// newSchemas returns the registry of schemas. The types of other packages know nothing of huma,
// so each that needs more than its Go type says has a stand-in here.
func newSchemas() huma.Registry {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	standIn[time.Time, timeSchema](schemas)
	standIn[shopapi.End, timeSchema](schemas)
	standIn[batch.Mode, modeSchema](schemas)
	standIn[orderapi.Status, orderStatusSchema](schemas)
	standIn[orderapi.PaymentStatus, paymentStatusSchema](schemas)
	standIn[orderapi.RefundStatus, refundStatusSchema](schemas)
	standIn[orderapi.EventType, eventTypeSchema](schemas)
	standIn[orderapi.WebhookStatus, webhookStatusSchema](schemas)
	standIn[jsontext.Value, objectSchema](schemas)
	standIn[problem.Code, codeSchema](schemas)
	standIn[humaError, problem.Error](schemas)
	return schemas
}

func standIn[Real, StandIn any](schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[Real](), reflect.TypeFor[StandIn]())
}

// schemaName gives the names that generated clients know: SaleList for a page of sales.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if item, isList := strings.CutPrefix(name, "List"); isList {
		return item + "List"
	}
	if name == "Error" {
		return "Problem"
	}
	return name
}

type (
	timeSchema          string
	modeSchema          string
	orderStatusSchema   string
	paymentStatusSchema string
	refundStatusSchema  string
	eventTypeSchema     string
	webhookStatusSchema string
	objectSchema        string
	codeSchema          string
)

// Schema gives the format as an extension, which huma prints and does not check: shopapi.Decode
// checks times, and says more about what is wrong with one.
func (timeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Extensions: map[string]any{"format": "date-time"}}
}

func (objectSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

func (modeSchema) Schema(huma.Registry) *huma.Schema { return shopapi.Enum(batch.Saga, batch.TCC) }

func (orderStatusSchema) Schema(huma.Registry) *huma.Schema {
	return shopapi.Enum(orderapi.Unpaid, orderapi.Paid, orderapi.Cancelled, orderapi.Expired, orderapi.Refunded)
}

func (paymentStatusSchema) Schema(huma.Registry) *huma.Schema {
	return shopapi.Enum(orderapi.PaymentApplied, orderapi.PaymentRefundDue, orderapi.PaymentRefunded, orderapi.PaymentWaiting)
}

func (refundStatusSchema) Schema(huma.Registry) *huma.Schema {
	return shopapi.Enum(orderapi.RefundApplied, orderapi.RefundWaiting, orderapi.RefundRejected)
}

func (eventTypeSchema) Schema(huma.Registry) *huma.Schema {
	return shopapi.Enum(orderapi.EventTypes...)
}

func (webhookStatusSchema) Schema(huma.Registry) *huma.Schema {
	return shopapi.Enum(orderapi.WebhookStatuses...)
}

func (codeSchema) Schema(huma.Registry) *huma.Schema { return shopapi.Enum(problem.Codes()...) }
