package console

import (
	"context"

	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
)

type auditPage struct {
	shopapi.Audit
	AfterRepair bool
}

// audit compares the gate and the databases. A POST repairs them first.
func (v *visit) audit() (err error) {
	ctx, cancel := context.WithTimeout(v.Context(), wholeSaleTimeout)
	defer cancel()
	data, sale := auditPage{AfterRepair: v.isPost()}, v.PathValue("sale")
	if data.AfterRepair {
		options := shopapi.RepairOptions{Branch: batch.Remedy(v.PostFormValue("branch"))}
		data.Audit, err = shopapi.RepairSale.Call(ctx, v.shop, shopapi.RepairRequest{Sale: sale, Body: options})
	} else {
		data.Audit, err = v.shop.Audit(ctx, sale)
	}
	if err != nil {
		return err
	}
	return v.render(view{Template: "audit", Title: "Audit of " + sale, Section: "sales", Data: data})
}
