package console

import (
	"net/http"

	"seckill/internal/page"
)

// pager links a page of a list to the first and the next. A link is empty if it leads nowhere.
type pager struct{ First, Next string }

func pagerOf(r *http.Request, next *string) (links pager) {
	query := r.URL.Query()
	query.Del("done")
	if query.Has("cursor") {
		query.Del("cursor")
		links.First = r.URL.EscapedPath() + "?" + query.Encode()
	}
	if next != nil {
		query.Set("cursor", *next)
		links.Next = r.URL.EscapedPath() + "?" + query.Encode()
	}
	return links
}

func pageOf(r *http.Request) page.Request { return page.Request{Cursor: r.URL.Query().Get("cursor")} }

// paged is a page of one of the API's lists.
type paged[Item any] struct {
	Items []Item
	Pager pager
}

func pagedOf[Item any](r *http.Request, list page.List[Item]) paged[Item] {
	return paged[Item]{Items: list.Items, Pager: pagerOf(r, list.Next)}
}
