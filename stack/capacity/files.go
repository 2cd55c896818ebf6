package capacity

import (
	"math"
	"syscall"
)

// Calls between roles, database pools and Redis get five eighths of the open files, and never need more than this.
const maxReserved = 2048

// Budget divides the files that the process may have open.
type Budget struct {
	// Files is the process's limit.
	Files int
	// API, Console and Metrics are the connections that each of those ports may keep open.
	API, Console, Metrics int
}

// NewBudget gives the API as many of the wanted connections as the process's limit allows.
func NewBudget(wanted int) (Budget, error) {
	// Go has raised the soft limit to the hard one by now.
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return Budget{}, err
	}
	files := int(min(limit.Cur, math.MaxInt32))
	public := files - min(files/8*5, maxReserved)
	budget := Budget{Files: files, Console: min(public/16, 512), Metrics: min(public/32, 64)}
	budget.API = min(wanted, public-budget.Console-budget.Metrics)
	return budget, nil
}
