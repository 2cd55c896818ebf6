package console

import (
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// pager links a page of a list to the first and the next. A link is empty if it leads nowhere.
type pager struct{ First, Next string }

// paged is a page of one of the API's lists.
type paged[Item any] struct {
	Items []Item
	Pager pager
	// Sale is the sale that the page's path names, if any.
	Sale string
}

func (v *visit) page() page.Request { return page.Request{Cursor: v.URL.Query().Get("cursor")} }

func pagedOf[Item any](v *visit, list page.List[Item]) paged[Item] {
	shown := paged[Item]{Items: list.Items, Sale: v.PathValue("sale")}
	if v.page().Cursor != "" {
		shown.Pager.First = withParameter(v.here(), "cursor", "")
	}
	if list.Next != nil {
		shown.Pager.Next = withParameter(v.here(), "cursor", *list.Next)
	}
	return shown
}

// renderList leads from a later page that has been emptied to the first. It would otherwise say that the list is empty.
func renderList[Item any](v *visit, list paged[Item], page view) error {
	if len(list.Items) == 0 && list.Pager.First != "" && page.Problem == nil {
		return v.redirect(list.Pager.First, v.URL.Query().Get("done"))
	}
	return v.render(page)
}

// showList serves a page that holds nothing but one of the API's lists.
func showList[In, Item any](v *visit, route shopapi.Route[In, page.List[Item]], in In, shown view) error {
	list, err := route.Call(v.ctx, v.shop, in)
	if err != nil {
		return err
	}
	items := pagedOf(v, list)
	shown.Data = items
	return renderList(v, items, shown)
}

func (v *visit) pageOfSale() shopapi.SalePage {
	return shopapi.SalePage{Sale: v.PathValue("sale"), Request: v.page()}
}
