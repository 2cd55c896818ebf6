package stage

import "fmt"

// WipeRedis makes Redis lose all the stack's data.
func (s *Stage) WipeRedis() {
	s.Note("Redis loses all its data.")
	s.Check(s.Rig.WipeRedis(s.ctx))
}

// Forget deletes the gate's count of what buyer has bought, so that it will admit them past their limit.
func (s *Stage) Forget(buyer string) {
	s.Note("The lab makes the gate forget what %s has bought, so that it accepts a purchase over the limit.", buyer)
	if known, err := s.Rig.Gates.ForgetBuyers(s.ctx, s.Sale(), buyer); s.Check(err) && known != 1 {
		s.fail(fmt.Errorf("the gate of %s has no record of %s", s.Sale(), buyer))
	}
}
