package stage

import (
	"cmp"
	"fmt"
	"strings"

	"seckill/lab/bank"
	"seckill/lab/faults"
	"seckill/lab/screen"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/stack/rig"
)

// The banks, as roles for Op, Do and Undo.
const East, West rig.Role = "east", "west"

const openingBalance, transferAmount = 100, 30

// bankSteps says what each op does in a bank, where that is the same for both.
var bankSteps = map[string]string{
	"commit": "XA COMMIT", "rollback": "XA ROLLBACK", "confirm": "delete the undo log", "cancel": "restore from the undo log", "msg": "did the debit commit?",
}

// Banks is two banks, for the patterns that a sale does not use. Each act is about one account, which starts with 100 in both.
type Banks struct {
	*bank.Local

	stage    *Stage
	transfer bank.Transfer
}

// OpenBanks serves the banks behind the stage's network, for up to acts acts. It returns nil after a failure.
// Their tables are in the stock and the order database.
func (s *Stage) OpenBanks(acts int) *Banks {
	config := bank.Config{DTM: dtmapi.Client{URL: s.Rig.DTMURL, Token: s.Rig.DTMToken}, Secret: newID(), DSNs: [2]string{s.Rig.StockDSN, s.Rig.OrderDSN}}
	local, err := bank.StartLocal(s.ctx, config, acts, openingBalance, func(side bank.Side, url string) string {
		return s.network.Front(rig.Role(side.String()), url)
	})
	if err != nil {
		s.Check(err)
		return nil
	}
	s.Defer(local.Close)
	return &Banks{Local: local, stage: s}
}

// Begin shows the rows of a new account, starts the timeline, and returns a transfer of 30 from east to west.
func (b *Banks) Begin(pattern bank.Pattern) bank.Transfer {
	b.transfer = bank.Transfer{ID: labPrefix + newID(), Pattern: pattern, Account: b.transfer.Account + 1, Amount: transferAmount}
	b.Rows("Before")
	b.stage.startTimeline()
	return b.transfer
}

// Start sends a transfer, and returns a function that waits for its outcome.
func (b *Banks) Start(t bank.Transfer) (wait func() flow.Outcome) {
	ended := make(chan flow.Outcome, 1)
	go func() {
		outcome, err := b.Send(b.stage.ctx, t)
		b.stage.Check(err)
		ended <- outcome
	}()
	return func() (outcome flow.Outcome) {
		b.stage.Until("the transfer's outcome", func() bool { return len(ended) > 0 })
		if b.stage.ctx.Err() == nil {
			outcome = <-ended
		}
		return outcome
	}
}

// BankRows is what the banks hold for the act's account.
type BankRows struct {
	// Balances is what a plain read sees, the east bank first.
	Balances [2]int64
	// Locked names the banks in which a writer would have to wait for the account, or is "nothing".
	Locked string
	// Images has the undo log's entries for the act's transfer.
	Images []Image
}

// Image is one changed row in an undo log. Before is empty for an insert.
type Image struct {
	Table  string `gorm:"column:table_name"`
	Before string `gorm:"column:before_image"`
	After  string `gorm:"column:after_image"`
}

// End stops the timeline, and shows the rows as they are.
func (b *Banks) End() BankRows {
	b.stage.Quiet()
	return b.Rows("After")
}

// Rows shows and returns the rows.
func (b *Banks) Rows(label string) (rows BankRows) {
	s, account := b.stage, bank.Accounts{Pattern: b.transfer.Pattern, IDs: []int{b.transfer.Account}}
	var lines, lockedIn []string
	for side, one := range b.Pair {
		sums, err := one.Sums(s.ctx, account)
		s.Check(err)
		locked, err := one.Locked(s.ctx, account)
		s.Check(err)
		branches, err := one.OpenXABranches(s.ctx)
		s.Check(err)
		var images []Image
		s.Check(one.DB.WithContext(s.ctx).Table("undo_log").Where("gid = ?", b.transfer.ID).Order("id").Find(&images).Error)
		rows.Balances[side], rows.Images = sums.Balance, append(rows.Images, images...)

		line := fmt.Sprintf("%s bank  balance %d", bank.Side(side), sums.Balance)
		if locked > 0 {
			line, lockedIn = line+", locked", append(lockedIn, bank.Side(side).String())
		}
		for _, gid := range branches {
			line += ", prepared XA branch of " + s.name(gid)
		}
		lines = append(lines, line)
		for _, image := range images {
			lines = append(lines, image.lines(b.transfer.ID, s.name(b.transfer.ID))...)
		}
	}
	rows.Locked = cmp.Or(strings.Join(lockedIn, " and "), "nothing")
	s.showRows(label, lines)
	return rows
}

func (i Image) lines(gid, name string) []string {
	return []string{
		fmt.Sprintf("  undo log %-9s before %s", i.Table, cmp.Or(i.Before, "no row")),
		fmt.Sprintf("%20s after  %s", "", strings.ReplaceAll(i.After, gid, name)),
	}
}

func (s *Stage) showBankCall(d faults.Delivery, style screen.Style, result string) {
	from, step := "DTM", bankSteps[d.Op]
	if step == "" {
		step = map[rig.Role]string{East: "debit", West: "credit"}[d.Role]
	}
	switch {
	case !d.Branch():
		s.Line("lab", string(d.Role), "a plain write: "+step, style, result)
		return
	case d.Fence || d.Op == "try" || d.Op == "action" && d.Type == flow.XA:
		from = "lab"
	}
	if d.Fence {
		step = "sent again, to be sure"
	}
	s.Line(from, string(d.Role), fmt.Sprintf("%s %s: %s", s.name(d.GID), d.Op, step), style, result)
}
