package console

import "seckill/seckill-api/shopapi"

// stuckOnSalePage is how many stuck purchases a sale's own page shows.
const stuckOnSalePage = 5

func (v *visit) stuck() error {
	return showList(v, shopapi.ListStuck, v.pageOfSale(), view{Template: "stuck", Title: "Stuck in " + v.PathValue("sale"), Section: "sales"})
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
	return v.confirm(f, "failed", calling(v, shopapi.FailPurchase, purchase))
}
