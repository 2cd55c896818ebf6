package console

import "seckill/seckill-api/shopapi"

// secretPage shows a secret in the reply to the form that made it. No address leads to it again.
type secretPage struct{ About, Secret, Back string }

func (v *visit) showSecret(f *form, title, about, secret string) error {
	return v.render(view{Template: "secret", Title: title, Section: f.Section, Data: secretPage{about, secret, f.Back}})
}

func (v *visit) staff() error {
	return showList(v, shopapi.ListStaff, v.page(), view{Template: "staff", Title: "Staff", Section: "staff"})
}

func (v *visit) addMember() error {
	f := &form{Title: "Add a member of staff", Button: "Add", Back: "/staff", Section: "staff", Fields: []field{
		{Name: "name", Label: "Name", Required: true, Hint: "Shown beside all that they do."},
		{
			Name: "role", Label: "Role", Kind: "select", Options: []string{string(shopapi.Viewer), string(shopapi.Support), string(shopapi.Admin)},
			Hint: "A viewer reads. Support also handles orders, refunds and buyers. An admin does everything.",
		},
		reasonField,
	}}
	return v.ask(f, func() error {
		if f.hasMistakes() {
			return errMistakes
		}
		added, err := shopapi.AddStaff.Call(v.ctx, v.shop, shopapi.WithBody[shopapi.NewMember]{Body: shopapi.NewMember{Name: f.text("name"), Role: shopapi.Role(f.text("role"))}})
		if err != nil {
			return err
		}
		return v.showSecret(f, "The token of "+added.Name, "It opens the console and the API.", added.Token)
	})
}

func (v *visit) removeMember() error {
	name := v.URL.Query().Get("name")
	return v.confirm(&form{
		Title: "Remove " + name + "?", Intro: []string{"Their token and their logins end at once. What they did stays in the event log."},
		Fields: []field{reasonField}, Button: "Remove", Dangerous: true, Back: "/staff", Section: "staff",
	}, "member-gone", calling(v, shopapi.RemoveStaff, shopapi.NamePath{Name: name}))
}
