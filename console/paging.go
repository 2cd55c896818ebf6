package console

import "seckill/internal/page"

// pager links a page of a list to the first and the next. A link is empty if it leads nowhere.
type pager struct{ First, Next string }

// paged is a page of one of the API's lists.
type paged[Item any] struct {
	Items []Item
	Pager pager
}

func (v *visit) page() page.Request { return page.Request{Cursor: v.URL.Query().Get("cursor")} }

func pagedOf[Item any](v *visit, list page.List[Item]) paged[Item] {
	shown := paged[Item]{Items: list.Items}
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
