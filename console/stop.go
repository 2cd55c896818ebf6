package console

import (
	"net/http"

	"seckill/console/inspect"
	"seckill/internal/problem"
)

func (s *Service) stoppable(r *http.Request) (inspect.Report, error) {
	report, err := inspect.Show(r.Context(), s.dtm, s.shop, r.PathValue("gid"))
	if err != nil {
		return report, err
	}
	return report, inspect.CheckUnfinished(report.Transaction)
}

func (s *Service) stopForm(w http.ResponseWriter, r *http.Request) error {
	report, err := s.stoppable(r)
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "stop", Title: "Force stop " + report.GID, Section: "transactions", Data: report})
}

// stop leads to the transaction's page, which from then on points to the repair.
func (s *Service) stop(w http.ResponseWriter, r *http.Request) error {
	if !r.PostForm.Has("understood") {
		return problem.New(problem.Invalid, "a force stop must be confirmed")
	}
	report, err := s.stoppable(r)
	if err != nil {
		return err
	}
	if err := s.dtm.ForceStop(r.Context(), report.GID); err != nil {
		return err
	}
	return redirect(w, r, link("transactions", report.GID))
}
