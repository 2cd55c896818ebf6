package orchestrator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"gorm.io/gorm"

	"seckill/internal/group"
)

const (
	// maxReadSize keeps a read short: one transaction's ops can hold over 100 KB.
	maxReadSize = 64
	maxPageSize = 10_000
)

// newReader returns a queue that reads the rows of many gids from Row's table with one statement.
// A read starts after it was asked for, so it sees every write that had been acknowledged by then.
func newReader[Row any](db *gorm.DB, gidOf func(*Row) string) *group.Queue[string, []Row] {
	return group.New(group.Config[string, []Row]{
		Run: func(ctx context.Context, reads []*group.Member[string, []Row]) error {
			gids := make([]string, len(reads))
			for i, read := range reads {
				gids[i], read.Out = read.In, []Row{}
			}
			var rows []Row
			err := db.WithContext(ctx).Where("gid IN ?", gids).Find(&rows).Error
			for _, read := range reads {
				for i := range rows {
					if gidOf(&rows[i]) == read.In {
						read.Out = append(read.Out, rows[i])
					}
				}
			}
			return err
		},
		IsOutage: func(error) bool { return true },
		MaxSize:  maxReadSize, MaxWaiting: maxWaiting, Timeout: statementTimeout,
	})
}

// FindTransGlobalStore returns nil for an unknown gid.
func (s *store) FindTransGlobalStore(gid string) *storage.TransGlobalStore {
	found, err := s.transactions.Do(context.Background(), gid)
	dtmimp.E2P(err)
	if len(found) == 0 {
		return nil
	}
	return &found[0]
}

// FindBranches reads a transaction's ops, in the order in which they were stored.
func (s *store) FindBranches(gid string) []storage.TransBranchStore {
	ops, err := s.ops.Do(context.Background(), gid)
	dtmimp.E2P(err)
	// Asked to sort them, MySQL would copy the payloads into a sort buffer that they may not fit.
	slices.SortFunc(ops, func(a, b storage.TransBranchStore) int { return cmp.Compare(a.ID, b.ID) })
	return withRepeats(ops)
}

// ScanTransGlobalStores reads the page after position, newest first, and moves position on. A list by
// time is ordered by the index on time, so that a page of last week costs what a page of today does.
func (s *store) ScanTransGlobalStores(position *string, limit int64, filter storage.TransGlobalScanCondition) []storage.TransGlobalStore {
	ctx, cancel := bounded(s.open)
	defer cancel()
	query := s.db.WithContext(ctx).Where(&storage.TransGlobalStore{Status: filter.Status, TransType: filter.TransType})
	if !filter.CreateTimeStart.IsZero() {
		query = query.Where("create_time >= ?", filter.CreateTimeStart)
	}
	if !filter.CreateTimeEnd.IsZero() {
		query = query.Where("create_time <= ?", filter.CreateTimeEnd)
	}
	byTime := !filter.CreateTimeStart.IsZero() || !filter.CreateTimeEnd.IsZero()
	if byTime {
		query = query.Order("create_time DESC")
	}
	if *position != "" && byTime {
		var last storage.TransGlobalStore // if it has been purged its time is NULL, and the list ends
		dtmimp.E2P(s.db.WithContext(ctx).Where("id = ?", dtmimp.MustAtoi(*position)).Find(&last).Error)
		query = query.Where("create_time <= ? AND (create_time < ? OR id < ?)", last.CreateTime, last.CreateTime, last.ID)
	} else if *position != "" {
		query = query.Where("id < ?", dtmimp.MustAtoi(*position))
	}
	return readPage(query, position, limit, func(row storage.TransGlobalStore) uint64 { return row.ID })
}

// readPage leaves position empty if there is no further page, so that none is ever empty.
func readPage[Row any](query *gorm.DB, position *string, limit int64, idOf func(Row) uint64) []Row {
	dtmimp.PanicIf(limit < 1 || limit > maxPageSize, fmt.Errorf("limit: must be from 1 to %d", maxPageSize))
	var page []Row
	dtmimp.E2P(query.Order("id DESC").Limit(int(limit) + 1).Find(&page).Error)
	*position = ""
	if len(page) > int(limit) {
		page = page[:limit]
		*position = strconv.FormatUint(idOf(page[limit-1]), 10)
	}
	return page
}
