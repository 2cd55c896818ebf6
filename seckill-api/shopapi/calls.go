package shopapi

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// Sales lists sales by id.
func (c Client) Sales(ctx context.Context, p page.Request) (page.List[Sale], error) {
	return call[page.List[Sale]](ctx, c, get("sales").paged(p))
}

// Sale reads a sale.
func (c Client) Sale(ctx context.Context, sale string) (Sale, error) {
	return call[Sale](ctx, c, get("sales", sale))
}

// Buy sends a purchase, and waits up to waitSeconds for it to end. The key may be empty.
func (c Client) Buy(ctx context.Context, sale, key string, purchase NewPurchase, waitSeconds int) (Purchase, error) {
	return call[Purchase](ctx, c, post(purchase, "sales", sale, "purchases").keyed(key).with("wait", strconv.Itoa(waitSeconds)))
}

// Purchase reads one of the buyer's purchases, and waits up to waitSeconds for it to end.
func (c Client) Purchase(ctx context.Context, sale, id string, waitSeconds int) (Purchase, error) {
	return call[Purchase](ctx, c, get("sales", sale, "purchases", id).with("wait", strconv.Itoa(waitSeconds)))
}

// Purchases lists the buyer's purchases in a sale.
func (c Client) Purchases(ctx context.Context, sale string, p page.Request) (page.List[Purchase], error) {
	return call[page.List[Purchase]](ctx, c, get("sales", sale, "purchases").paged(p))
}

// Orders lists the buyer's orders.
func (c Client) Orders(ctx context.Context, p page.Request) (page.List[Order], error) {
	return call[page.List[Order]](ctx, c, get("orders").paged(p))
}

// Order reads one of the buyer's orders.
func (c Client) Order(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, get("orders", id))
}

// Cancel cancels one of the buyer's unpaid orders.
func (c Client) Cancel(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, post(nil, "orders", id, "cancel"))
}

// CreateSale creates a sale, or finds it if the same request has created it.
func (c Client) CreateSale(ctx context.Context, sale string, terms NewSale) (Sale, error) {
	return call[Sale](ctx, c, send(http.MethodPut, terms, "admin", "sales", sale))
}

// EditSale changes a sale.
func (c Client) EditSale(ctx context.Context, sale string, edit SaleEdit) (Sale, error) {
	return call[Sale](ctx, c, send(http.MethodPatch, edit, "admin", "sales", sale))
}

// Restock adds or withdraws units, once for each key.
func (c Client) Restock(ctx context.Context, sale, key string, units int64) (Sale, error) {
	return call[Sale](ctx, c, post(Restock{Units: units}, "admin", "sales", sale, "restock").keyed(key))
}

// Switch does one of "pause", "resume" and "close" to a sale.
func (c Client) Switch(ctx context.Context, sale, action string) (Sale, error) {
	return call[Sale](ctx, c, post(nil, "admin", "sales", sale, action))
}

// Stats reads a sale's live figures.
func (c Client) Stats(ctx context.Context, sale string) (Stats, error) {
	return call[Stats](ctx, c, get("admin", "sales", sale, "stats"))
}

// Audit compares a sale's gate and both databases.
func (c Client) Audit(ctx context.Context, sale string) (Audit, error) {
	return call[Audit](ctx, c, get("admin", "sales", sale, "audit"))
}

// Repair puts right what the audit finds, and audits again.
func (c Client) Repair(ctx context.Context, sale string) (Audit, error) {
	return call[Audit](ctx, c, post(nil, "admin", "sales", sale, "repair"))
}

// Export streams a sale's orders as CSV. The status may be empty.
func (c Client) Export(ctx context.Context, sale string, status orderapi.Status) (io.ReadCloser, error) {
	return c.open(ctx, get("admin", "sales", sale, "orders.csv").with("status", string(status)))
}

// PurchasesOf lists any buyer's purchases in a sale, with their gids.
func (c Client) PurchasesOf(ctx context.Context, sale, buyer string, p page.Request) (page.List[Purchase], error) {
	return call[page.List[Purchase]](ctx, c, get("admin", "sales", sale, "purchases").with("buyer", buyer).paged(p))
}

// FindOrders lists anybody's orders.
func (c Client) FindOrders(ctx context.Context, q orderapi.Query) (page.List[Order], error) {
	return call[page.List[Order]](ctx, c, get("admin", "orders").with("buyer", q.Buyer, "sale", q.Sale, "status", string(q.Status)).paged(q.Page))
}

// FindOrder reads anybody's order, with its payments and gid.
func (c Client) FindOrder(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, get("admin", "orders", id))
}

// CancelAny cancels anybody's unpaid order.
func (c Client) CancelAny(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, post(nil, "admin", "orders", id, "cancel"))
}

// Pay reports a payment.
func (c Client) Pay(ctx context.Context, id, reference string, amount int64) (Order, error) {
	return call[Order](ctx, c, post(PaymentReport{Reference: reference, Amount: &amount}, "admin", "orders", id, "payment"))
}

// Refund refunds a paid order.
func (c Client) Refund(ctx context.Context, id string, restock bool) (Order, error) {
	return call[Order](ctx, c, post(Refund{Restock: &restock}, "admin", "orders", id, "refund"))
}

// Payments lists payments.
func (c Client) Payments(ctx context.Context, q orderapi.PaymentQuery) (page.List[Payment], error) {
	return call[page.List[Payment]](ctx, c, get("admin", "payments").with("status", string(q.Status), "reference", q.Reference).paged(q.Page))
}

// SettleRefund records that a refund which was due has been made.
func (c Client) SettleRefund(ctx context.Context, reference string) (Payment, error) {
	return call[Payment](ctx, c, post(nil, "admin", "payments", reference, "refunded"))
}

// Barriers reads the barrier rows of a gid in both databases.
func (c Client) Barriers(ctx context.Context, gid string) (Barriers, error) {
	return call[Barriers](ctx, c, get("admin", "transactions", gid, "barriers"))
}
