package web

import (
	"reflect"

	"github.com/getkin/kin-openapi/openapi3"

	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/shopapi"
)

// What the document says that Go's types cannot: values, limits and defaults.

var enums = map[reflect.Type][]any{
	reflect.TypeFor[batch.Mode]():             enum(modes...),
	reflect.TypeFor[orderapi.Status]():        enum(orderStatuses...),
	reflect.TypeFor[orderapi.PaymentStatus](): enum(paymentStatuses...),
	reflect.TypeFor[shopapi.PurchaseStatus](): enum(shopapi.Queued, shopapi.Ordered, shopapi.Failed),
	reflect.TypeFor[shopapi.SaleStatus]():     enum(shopapi.Upcoming, shopapi.Open, shopapi.Paused, shopapi.SoldOut, shopapi.Ended),
	reflect.TypeFor[problem.Code](): enum(
		problem.Invalid, problem.Unauthorized, problem.Forbidden, problem.NotFound, problem.MethodNotAllowed, problem.TooLarge,
		problem.SoldOut, problem.NotEnoughStock, problem.LimitReached, problem.NotStarted, problem.Paused, problem.Ended,
		problem.Conflict, problem.RefundDue, problem.KeyReused, problem.RateLimited, problem.Unavailable,
	),
}

func enum[Value ~string](values ...Value) (plain []any) {
	for _, value := range values {
		plain = append(plain, string(value))
	}
	return plain
}

func number(least, most float64) *openapi3.Schema {
	return openapi3.NewInt64Schema().WithMin(least).WithMax(most)
}

func text(least, most int64) *openapi3.Schema {
	return openapi3.NewStringSchema().WithMinLength(least).WithMaxLength(most)
}

func bodies() map[reflect.Type]map[string]*openapi3.Schema {
	return map[reflect.Type]map[string]*openapi3.Schema{
		reflect.TypeFor[shopapi.NewSale](): {
			"name": text(1, maxNameCharacters), "stock": number(0, maxStock), "price": number(0, maxPrice), "sku": text(0, maxIDBytes),
			"currency":           openapi3.NewStringSchema().WithPattern(currencyCode.String()).WithDefault(defaultCurrency),
			"per_buyer_limit":    number(1, maxQuantity).WithDefault(1),
			"pay_within_seconds": number(1, maxPayWithinSeconds).WithDefault(defaultPayWithinSeconds),
			"mode":               openapi3.NewStringSchema().WithEnum(enum(modes...)...).WithDefault(string(batch.Saga)),
			"ends_at":            openapi3.NewDateTimeSchema().WithNullable(),
		},
		reflect.TypeFor[shopapi.NewPurchase](): {
			"quantity": number(1, maxQuantity).WithDefault(1), "address_id": text(0, maxIDBytes),
			"metadata": openapi3.NewObjectSchema().WithAdditionalProperties(text(0, maxMetadataValueBytes)).WithMaxProperties(maxMetadataPairs),
		},
		reflect.TypeFor[shopapi.SaleEdit]():      {"name": text(1, maxNameCharacters), "price": number(0, maxPrice)},
		reflect.TypeFor[shopapi.Restock]():       {"units": number(-maxStock, maxStock)},
		reflect.TypeFor[shopapi.PaymentReport](): {"reference": text(1, maxIDBytes), "amount": number(0, maxAmount)},
		reflect.TypeFor[shopapi.Refund]():        {"restock": openapi3.NewBoolSchema().WithDefault(true)},
	}
}

func parameters() map[string]*openapi3.Parameter {
	query := func(name string, schema *openapi3.Schema, description string) *openapi3.Parameter {
		return openapi3.NewQueryParameter(name).WithSchema(schema).WithDescription(description)
	}
	return map[string]*openapi3.Parameter{
		"limit":          query("limit", number(1, page.MaxLimit).WithDefault(page.DefaultLimit), "The most items in the page."),
		"cursor":         query("cursor", openapi3.NewStringSchema(), "The previous page's next."),
		"wait":           query("wait", openapi3.NewFloat64Schema().WithMin(0).WithMax(maxWaitSeconds), "Seconds to wait for the purchase to end."),
		"buyer":          query("buyer", text(1, auth.MaxBuyerBytes), "Only this buyer's."),
		"sale":           query("sale", text(1, maxSaleIDBytes), "Only this sale's."),
		"reference":      query("reference", text(1, maxIDBytes), "Only the payment with this reference."),
		"status":         query("status", openapi3.NewStringSchema().WithEnum(enum(orderStatuses...)...), "Only orders in this status."),
		"payment status": query("status", openapi3.NewStringSchema().WithEnum(enum(paymentStatuses...)...), "Only payments in this status."),
		keyHeader: openapi3.NewHeaderParameter(keyHeader).WithSchema(text(1, maxKeyBytes)).
			WithDescription("Makes the request safe to repeat. The same key with another body gets 422."),
	}
}
