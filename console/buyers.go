package console

import "seckill/seckill-api/shopapi"

// buyerForm makes a form about the buyer that the address names. An id may hold spaces that a field would lose.
func (v *visit) buyerForm(f form) (*form, shopapi.BuyerPath) {
	buyer := v.URL.Query().Get("buyer")
	f.Title += " " + buyer + "?"
	f.Fields, f.Back, f.Section = append([]field{reasonField}, f.Fields...), v.back("/blocks"), "blocks"
	return &f, shopapi.BuyerPath{Buyer: buyer}
}

func (v *visit) blocks() error {
	return showList(v, shopapi.ListBlocks, v.page(), view{Template: "blocks", Title: "Blocked buyers", Section: "blocks"})
}

func (v *visit) block() error {
	f, buyer := v.buyerForm(form{
		Title: "Block", Intro: []string{"They can buy from no sale and enter no draw. Their open entries lose, and their orders stay."},
		Button: "Block buyer", Dangerous: true,
	})
	return v.confirm(f, "block", calling(v, shopapi.BlockBuyer, buyer))
}

func (v *visit) unblock() error {
	f, buyer := v.buyerForm(form{Title: "Unblock", Button: "Unblock buyer"})
	return v.confirm(f, "unblock", calling(v, shopapi.UnblockBuyer, buyer))
}

// erase leads to the buyer's orders under their pseudonym.
func (v *visit) erase() error {
	f, buyer := v.buyerForm(form{
		Title: "Erase",
		Intro: []string{
			"Their id is replaced by a pseudonym everywhere, and their addresses and metadata are dropped. Amounts and counts stay.",
			"It is refused while they have a queued purchase or an unpaid order. Do not name them in the reason.",
		},
		Fields: []field{understoodField}, Button: "Erase buyer", Dangerous: true,
	})
	return v.ask(f, func() error {
		if f.hasMistakes() {
			return errMistakes
		}
		erasure, err := shopapi.EraseBuyer.Call(v.ctx, v.shop, buyer)
		if err != nil {
			return err
		}
		notice := "erasing"
		if erasure.PayloadsRemain {
			notice = "erased-in-part"
		} else if erasure.Done {
			notice = "erased"
		}
		return v.redirect(withParameter("/search", "q", erasure.Pseudonym), notice)
	})
}
