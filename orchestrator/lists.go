package orchestrator

import (
	"context"
	"strconv"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
)

// ScanTransGlobalStores reads the page after position, and moves position on. DTM orders by id
// even when it filters by time, and so walks past every newer transaction. Ordered by time, a
// page of last week costs what a page of today does.
func (s *store) ScanTransGlobalStores(position *string, limit int64, filter storage.TransGlobalScanCondition) []storage.TransGlobalStore {
	if filter.CreateTimeStart.IsZero() && filter.CreateTimeEnd.IsZero() {
		return s.Store.ScanTransGlobalStores(position, limit, filter)
	}
	ctx, cancel := bounded(context.Background())
	defer cancel()
	query := s.db.WithContext(ctx).Where(&storage.TransGlobalStore{Status: filter.Status, TransType: filter.TransType})
	if !filter.CreateTimeStart.IsZero() {
		query = query.Where("create_time >= ?", filter.CreateTimeStart)
	}
	if !filter.CreateTimeEnd.IsZero() {
		query = query.Where("create_time <= ?", filter.CreateTimeEnd)
	}
	if *position != "" {
		var last storage.TransGlobalStore // if it has been purged its time is NULL, and the list ends
		dtmimp.E2P(s.db.WithContext(ctx).Where("id = ?", dtmimp.MustAtoi(*position)).Find(&last).Error)
		query = query.Where("create_time <= ? AND (create_time < ? OR id < ?)", last.CreateTime, last.CreateTime, last.ID)
	}
	var page []storage.TransGlobalStore
	dtmimp.E2P(query.Order("create_time DESC, id DESC").Limit(int(limit)).Find(&page).Error)
	*position = ""
	if len(page) > 0 && len(page) == int(limit) {
		*position = strconv.FormatUint(page[len(page)-1].ID, 10)
	}
	return page
}
