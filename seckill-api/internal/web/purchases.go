package web

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"seckill/internal/page"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/internal/shop"
	"seckill/seckill-api/shopapi"
)

func (a *api) buy(c call, body shopapi.NewPurchase) (shopapi.Purchase, error) {
	key, keyErr := c.key()
	wait, waitErr := c.wait()
	err := cmp.Or(keyErr, waitErr,
		checkNumber("quantity", body.Quantity, 1, maxQuantity),
		checkText("address_id", body.AddressID, 0, maxIDBytes),
		checkMetadata(body.Metadata),
	)
	if err != nil {
		return shopapi.Purchase{}, err
	}
	purchase, err := a.Shop.Buy(c.ctx(), shop.Request{
		Sale: c.sale, Buyer: c.buyer, Key: key,
		Quantity: valueOr(body.Quantity, 1), AddressID: body.AddressID, Metadata: body.Metadata,
	}, wait)
	if err == nil {
		c.Response().Header()[echo.HeaderLocation] = []string{"/v1/sales/" + c.sale + "/purchases/" + purchase.ID}
	}
	return purchaseForBuyer(purchase), err
}

func (a *api) getOwnPurchase(c call) (shopapi.Purchase, error) {
	wait, err := c.wait()
	if err != nil {
		return shopapi.Purchase{}, err
	}
	purchase, err := a.Shop.Purchase(c.ctx(), c.sale, c.buyer, c.Param("id"), wait)
	return purchaseForBuyer(purchase), err
}

func (a *api) listOwnPurchases(c call) (page.List[shopapi.Purchase], error) {
	list, err := a.purchasesOf(c, c.buyer)
	return page.Map(list, purchaseForBuyer), err
}

func (a *api) listPurchases(c call) (page.List[shopapi.Purchase], error) {
	return a.purchasesOf(c, c.query.Get("buyer"))
}

func (a *api) purchasesOf(c call, buyer string) (none page.List[shopapi.Purchase], err error) {
	request, err := c.page()
	if err := cmp.Or(err, checkPresent("buyer", buyer != ""), checkText("buyer", buyer, 1, auth.MaxBuyerBytes)); err != nil {
		return none, err
	}
	return a.Shop.Purchases(c.ctx(), c.sale, buyer, request)
}

func purchaseForBuyer(purchase shopapi.Purchase) shopapi.Purchase {
	purchase.Buyer, purchase.GID = "", ""
	return purchase
}
