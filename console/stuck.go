package console

import "seckill/seckill-api/shopapi"

// stuckOnSalePage is how many stuck purchases a sale's own page shows.
const stuckOnSalePage = 5

// stuckList is some of a sale's purchases that make no progress.
type stuckList struct {
	paged[shopapi.StuckPurchase]
	Sale string
}

func (v *visit) stuck() error {
	sale := v.PathValue("sale")
	list, err := shopapi.ListStuck.Call(v.ctx, v.shop, shopapi.SalePage{Sale: sale, Request: v.page()})
	if err != nil {
		return err
	}
	data := stuckList{pagedOf(v, list), sale}
	return renderList(v, data.paged, view{Template: "stuck", Title: "Stuck in " + sale, Section: "sales", Data: data})
}

func (v *visit) failPurchase() error {
	purchase := shopapi.PurchasePath{Sale: v.PathValue("sale"), ID: v.PathValue("id")}
	f := v.saleForm(form{
		Title: "Fail the purchase " + purchase.ID + "?",
		Intro: []string{
			"Its buyer is told that it failed, with the reason “stopped”, and its units go back on sale.",
			"This does not wait for the branch that it is stuck at. That branch goes on being sent the undo.",
		},
		Fields: []field{reasonField}, Button: "Fail purchase", Dangerous: true,
	})
	f.Back = v.back(f.Back)
	return v.confirm(f, "failed", func() error {
		_, err := shopapi.FailPurchase.Call(v.ctx, v.shop, purchase)
		return err
	})
}
