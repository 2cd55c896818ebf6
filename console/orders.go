package console

import (
	"net/http"

	"seckill/order-svc/orderapi"
)

func (s *Service) order(w http.ResponseWriter, r *http.Request) error {
	order, err := s.shop.FindOrder(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "order", Title: "Order " + order.ID, Section: "search", Data: order})
}

func (s *Service) refunds(w http.ResponseWriter, r *http.Request) error {
	due, err := s.shop.Payments(r.Context(), orderapi.PaymentQuery{Status: orderapi.PaymentRefundDue, Page: pageOf(r)})
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "refunds", Title: "Refunds due", Section: "refunds", Data: pagedOf(r, due)})
}

func (s *Service) settleRefund(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.shop.SettleRefund(r.Context(), r.PostFormValue("reference")); err != nil {
		return err
	}
	return redirect(w, r, "/refunds?done=refund")
}
