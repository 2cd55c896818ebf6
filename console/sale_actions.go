package console

import (
	"context"
	"math"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

// saleForm is a form about the sale that the path names, which leads back to it.
func (v *visit) saleForm(f form) *form {
	f.Back, f.Section = link("sales", v.PathValue("sale")), "sales"
	return &f
}

func (v *visit) pause() error  { return v.switchSale(shopapi.PauseSale, "pause") }
func (v *visit) resume() error { return v.switchSale(shopapi.ResumeSale, "resume") }

func (v *visit) switchSale(route shopapi.Route[shopapi.SalePath, shopapi.Sale], notice string) error {
	sale, err := route.Call(v.ctx, v.shop, shopapi.SalePath{Sale: v.PathValue("sale")})
	if err != nil {
		return err
	}
	return v.redirect(link("sales", sale.ID), notice)
}

func (v *visit) closeSale() error {
	return v.confirm(v.saleForm(form{
		Title:  "End the sale " + v.PathValue("sale") + "?",
		Intro:  []string{"It takes no more purchases, for good. Queued purchases still settle, and its orders can still be paid."},
		Fields: []field{reasonField}, Button: "End sale", Dangerous: true,
	}), "close", calling(v, shopapi.CloseSale, shopapi.SalePath{Sale: v.PathValue("sale")}))
}

func (v *visit) restock() error {
	sale, err := v.findSale()
	if err != nil {
		return err
	}
	if sale.Status == shopapi.Ended {
		return problem.New(problem.Conflict, "the sale has ended, so further units could not be sold")
	}
	f := v.saleForm(form{Title: "Restock " + sale.ID, Button: "Restock", Fields: []field{
		{Name: "units", Label: "Units to add", Required: true, Hint: "A number below zero withdraws units that are still available."},
		reasonField,
	}})
	if len(sale.Variants) > 0 {
		choice := field{Name: "variant", Label: "Variant", Kind: "select"}
		for _, variant := range sale.Variants {
			choice.Options = append(choice.Options, variant.ID)
		}
		f.Fields = append([]field{choice}, f.Fields...)
	}
	return v.confirm(f, "restock", func() error {
		units := f.number("units", math.MinInt64)
		if f.hasMistakes() {
			return errMistakes
		}
		request := shopapi.RestockRequest{Sale: sale.ID, Key: shopapi.Key(f.text("key")), Body: shopapi.Restock{Units: *units, Variant: f.text("variant")}}
		_, err := shopapi.RestockSale.Call(v.ctx, v.shop, request)
		return err
	})
}

func (v *visit) extendSale() error {
	f := v.saleForm(form{
		Title:  "Give more time to pay in " + v.PathValue("sale"),
		Intro:  []string{"Each unpaid order of this sale gets the new deadline, unless its own is later already."},
		Fields: []field{{Name: "pay_by", Label: "Pay by", Kind: "time", Required: true}, reasonField}, Button: "Extend orders",
	})
	return v.ask(f, func() error {
		payBy := f.time("pay_by")
		if f.hasMistakes() {
			return errMistakes
		}
		ctx, cancel := context.WithTimeout(v.Context(), wholeSaleTimeout)
		defer cancel()
		done, err := shopapi.ExtendSale.Call(ctx, v.shop, shopapi.ToSale[shopapi.Deadline]{Sale: v.PathValue("sale"), Body: shopapi.Deadline{PayBy: *payBy}})
		if err != nil {
			return err
		}
		if done.Extended == 0 {
			return v.redirect(f.Back, "none-extended")
		}
		return v.redirect(f.Back, "all-extended")
	})
}

func (v *visit) deleteSale() error {
	f := v.saleForm(form{
		Title: "Delete the sale " + v.PathValue("sale") + "?", Intro: []string{"A sale can be deleted only while nobody has bought from it or entered its draw."},
		Fields: []field{reasonField}, Button: "Delete sale", Dangerous: true,
	})
	return v.ask(f, func() error {
		if _, err := shopapi.DeleteSale.Call(v.ctx, v.shop, shopapi.SalePath{Sale: v.PathValue("sale")}); err != nil {
			return err
		}
		return v.redirect("/sales", "sale-gone")
	})
}
