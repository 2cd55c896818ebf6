package console

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"path"
	"strings"

	"seckill/seckill-api/shopapi"
)

//go:embed templates
var templateFiles embed.FS

// view is a page about to be rendered.
type view struct {
	Template string
	Title    string
	// Section is the entry of the navigation that the page belongs to.
	Section string
	// Problem is shown above the page, and sets its status.
	Problem error
	// NoticeOutdated is set if what the action before this page did has since been undone.
	NoticeOutdated bool
	Data           any
}

// parseTemplates pairs each page with the layout and the parts that pages share.
func parseTemplates() (map[string]*template.Template, error) {
	pages, err := fs.Glob(templateFiles, "templates/pages/*.html")
	parsed := map[string]*template.Template{}
	for _, page := range pages {
		one, parseErr := template.New("layout.html").Funcs(new(visit).functions()).ParseFS(templateFiles, "templates/*.html", page)
		parsed[strings.TrimSuffix(path.Base(page), ".html")], err = one, errors.Join(err, parseErr)
	}
	return parsed, err
}

func (v *visit) render(page view) error {
	// The copy gets this visitor's zone and role.
	own, err := v.service.templates[page.Template].Clone()
	if err != nil {
		return err
	}
	data := struct {
		view
		Notice notice
		Member shopapi.Me
	}{view: page, Member: v.member}
	if !page.NoticeOutdated && !v.isPost() {
		data.Notice = notices[v.URL.Query().Get("done")]
	}
	var html bytes.Buffer
	if err := own.Funcs(v.functions()).Execute(&html, data); err != nil {
		return err
	}
	v.writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.writer.WriteHeader(statusOf(page.Problem))
	_, _ = html.WriteTo(v.writer) // fails only when the browser has gone
	return nil
}
