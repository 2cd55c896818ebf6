package console

import (
	"errors"
	"slices"
	"strings"

	"seckill/internal/page"
	"seckill/internal/redact"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const webhookSecretAbout = "Each delivery is signed with it, as Standard Webhooks specifies."

func (v *visit) webhooks() error {
	list, err := shopapi.ListWebhooks.Call(v.ctx, v.shop, page.Request{Limit: orderapi.MaxWebhooks})
	if err != nil {
		return err
	}
	return v.render(view{Template: "webhooks", Title: "Webhooks", Section: "webhooks", Data: list.Items})
}

// webhookForm makes a form about the webhook that the path names, if any.
func (v *visit) webhookForm(f form) (*form, shopapi.NamePath) {
	f.Fields, f.Back, f.Section = append(f.Fields, reasonField), "/webhooks", "webhooks"
	return &f, shopapi.NamePath{Name: v.PathValue("name")}
}

func webhookFields(hook shopapi.Webhook) []field {
	// The API needs the whole URL again, and the console does not know what was hidden of it.
	if strings.Contains(redact.URLs(hook.URL), redact.Hidden) {
		hook.URL = ""
	}
	return []field{
		{Name: "url", Label: "URL", Initial: hook.URL, Required: true, Wide: true, Hint: "Its password and its query are never shown again."},
		{Name: "types", Label: "Events", Kind: "checkboxes", Initial: strings.Join(texts(hook.Types), " "), Options: texts(orderapi.EventTypes), Wide: true, Hint: "With none ticked, it gets those of orders, payments, purchases, buyers and sales."},
	}
}

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

func (v *visit) addWebhook() error {
	f, _ := v.webhookForm(form{Title: "New webhook", Button: "Create webhook", Fields: slices.Insert(webhookFields(shopapi.Webhook{}), 0,
		field{Name: "name", Label: "Name", Required: true},
	)})
	return v.ask(f, func() error {
		if _, err := shopapi.GetWebhook.Call(v.ctx, v.shop, shopapi.NamePath{Name: f.text("name")}); err == nil {
			f.check("name", errors.New("is taken"))
		} else if isOutage(err) {
			return err
		}
		return v.putWebhook(f, f.text("name"))
	})
}

func (v *visit) editWebhook() error {
	hook, err := shopapi.GetWebhook.Call(v.ctx, v.shop, shopapi.NamePath{Name: v.PathValue("name")})
	if err != nil {
		return err
	}
	f, _ := v.webhookForm(form{Title: "Edit " + hook.Name, Button: "Save", Fields: webhookFields(hook)})
	return v.ask(f, func() error { return v.putWebhook(f, hook.Name) })
}

func (v *visit) putWebhook(f *form, name string) error {
	terms := shopapi.NewWebhook{URL: f.secretURL("url")}
	for _, eventType := range f.Values["types"] {
		terms.Types = append(terms.Types, orderapi.EventType(eventType))
	}
	if f.hasMistakes() {
		return errMistakes
	}
	hook, err := shopapi.PutWebhook.Call(v.ctx, v.shop, shopapi.WebhookRequest{Name: name, Body: terms})
	switch {
	case err != nil:
		return err
	case hook.Secret != "":
		return v.showSecret(f, "The secret of "+name, webhookSecretAbout, hook.Secret)
	}
	return v.redirect(f.Back, "webhook-saved")
}

func (v *visit) rotateWebhook() error {
	f, name := v.webhookForm(form{
		Title: "Give " + v.PathValue("name") + " a new secret?", Intro: []string{"For a day, deliveries are signed with the old one too."}, Button: "Make a new secret",
	})
	return v.ask(f, func() error {
		hook, err := shopapi.RotateWebhook.Call(v.ctx, v.shop, name)
		if err != nil {
			return err
		}
		return v.showSecret(f, "The new secret of "+hook.Name, webhookSecretAbout, hook.Secret)
	})
}

func (v *visit) replayWebhook() error {
	f, name := v.webhookForm(form{
		Title: "Replay " + v.PathValue("name"), Intro: []string{"It goes on from the first event at or after this time, whether that is behind or ahead of where it is."},
		Fields: []field{{Name: "from", Label: "From", Kind: "time", Required: true}}, Button: "Replay",
	})
	return v.confirm(f, "replay", func() error {
		from := f.time("from")
		if f.hasMistakes() {
			return errMistakes
		}
		_, err := shopapi.ReplayWebhook.Call(v.ctx, v.shop, shopapi.ReplayRequest{Name: name.Name, Body: shopapi.Replay{From: *from}})
		return err
	})
}

func (v *visit) deleteWebhook() error {
	f, name := v.webhookForm(form{
		Title: "Delete " + v.PathValue("name") + "?", Intro: []string{"Events that it has not been sent yet never will be."}, Button: "Delete webhook", Dangerous: true,
	})
	return v.confirm(f, "webhook-gone", calling(v, shopapi.DeleteWebhook, name))
}
