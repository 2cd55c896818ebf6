package shopcli

import (
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// Me prints who a token stands for.
func (p Printer) Me(me shopapi.Me) error {
	return p.print(me, Table([]any{"Name", me.Name}, []any{"Role", me.Role}))
}

// Member prints a member of staff, with their token if the reply has it.
func (p Printer) Member(member shopapi.Member) error {
	return p.print(member, staffTable([]shopapi.Member{member})+shownOnce("token", member.Token))
}

// Staff prints a page of staff.
func (p Printer) Staff(list page.List[shopapi.Member]) error {
	return printList(p, list, "staff", staffTable)
}

func staffTable(staff []shopapi.Member) string {
	return tableOf(staff, []any{"NAME", "ROLE", "ADDED"}, func(m shopapi.Member) []any { return []any{m.Name, m.Role, m.CreatedAt} })
}
