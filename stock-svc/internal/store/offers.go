package store

import (
	_ "embed"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"seckill/internal/draw"
	"seckill/stock-svc/stockapi"
)

//go:embed sql/offers.sql
var offersSQL string

// maxOffers bounds the winners of a sale whose purchases are under way at once.
const maxOffers = 2000

type offerRow struct {
	SaleID, Buyer, Variant, PurchaseID string
	Score                              []byte
}

func (offerRow) TableName() string { return "offers" }

type offeredEntry struct {
	Entry   entryRow `gorm:"embedded"`
	HasHold bool
}

// offerUnits sets a locked sale's free units aside for the next entries that fit, and returns every offered entry.
func offerUnits(tx *gorm.DB, sale stockapi.Sale) ([]stockapi.Entry, error) {
	var earlier []offeredEntry
	if err := tx.Raw(offersSQL, sale.ID).Scan(&earlier).Error; err != nil {
		return nil, err
	}
	free := map[string]int64{}
	for _, offer := range sale.Offers() {
		free[offer.ID] = offer.Available
	}
	var offered []entryRow
	var recalled []string
	for _, offer := range earlier {
		switch entry := offer.Entry; {
		case offer.HasHold:
			offered = append(offered, entry)
		case int64(entry.Quantity) <= free[entry.Variant]:
			offered = append(offered, entry)
			free[entry.Variant] -= int64(entry.Quantity)
		default: // An operator has withdrawn its units, so the entry waits again.
			recalled = append(recalled, entry.Buyer)
		}
	}
	if err := deleteOffers(tx, sale.ID, recalled); err != nil {
		return nil, err
	}
	wanted := freeForEntries(sale, time.Now())
	maps.DeleteFunc(free, func(variant string, units int64) bool { return units == 0 || wanted[variant] == 0 })
	picked, err := pickEntries(tx, sale.ID, free, offered)
	if err != nil {
		return nil, err
	}
	added, err := addOffers(tx, sale.ID, picked)
	entries := make([]stockapi.Entry, 0, len(offered)+len(added))
	for _, row := range append(offered, added...) {
		entries = append(entries, stockapi.Entry{Wish: row.Wish, Buyer: row.Buyer, Ticket: row.Ticket, Status: draw.Waiting, Offered: true})
	}
	return entries, err
}

// pickEntries walks the waiting entries in rank order, and returns the buyers of those that fit into
// the free units. It reads only the buckets in which the counts promise such an entry.
func pickEntries(tx *gorm.DB, sale string, free map[string]int64, offered []entryRow) (buyers []string, _ error) {
	if len(free) == 0 {
		return nil, nil
	}
	var counts []waitingCount
	if err := tx.Where("sale_id = ? AND variant IN ?", sale, slices.Collect(maps.Keys(free))).Order("bucket").Find(&counts).Error; err != nil {
		return nil, err
	}
	hasOffer := make(map[string]bool, len(offered))
	for _, entry := range offered {
		hasOffer[entry.Buyer] = true
	}
	read := -1
	for _, count := range counts {
		if count.Bucket == read || int64(count.Quantity) > free[count.Variant] {
			continue
		}
		read = count.Bucket
		var waiting []entryRow
		first := hex.EncodeToString([]byte{byte(read)})
		err := tx.Table("entries FORCE INDEX (by_score)").Select("buyer, variant, quantity").
			Where("sale_id = ? AND score BETWEEN UNHEX(?) AND UNHEX(RPAD(?, ?, 'f'))", sale, first, first, 2*scoreBytes).
			Where("state = ? AND variant IN ?", open, slices.Collect(maps.Keys(free))).Order("score").Find(&waiting).Error
		if err != nil {
			return nil, err
		}
		for _, entry := range waiting {
			if len(offered)+len(buyers) >= maxOffers {
				return buyers, nil
			}
			if !hasOffer[entry.Buyer] && int64(entry.Quantity) <= free[entry.Variant] {
				free[entry.Variant] -= int64(entry.Quantity)
				buyers = append(buyers, entry.Buyer)
			}
		}
	}
	return buyers, nil
}

// addOffers stores an offer for each of the buyers, and returns their entries in the same order.
func addOffers(tx *gorm.DB, sale string, buyers []string) ([]entryRow, error) {
	found, err := findEntries(tx, sale, buyers)
	if err != nil || len(buyers) == 0 {
		return nil, err
	}
	entries, offers := make([]entryRow, len(buyers)), make([]offerRow, len(buyers))
	for i, buyer := range buyers {
		entry := found[buyer]
		entries[i], offers[i] = entry, offerRow{SaleID: sale, Buyer: buyer, Variant: entry.Variant, PurchaseID: draw.PurchaseID(entry.Ticket), Score: entry.Score}
	}
	return entries, tx.Create(&offers).Error
}

func deleteOffers(tx *gorm.DB, sale string, buyers []string) error {
	if len(buyers) == 0 {
		return nil
	}
	return tx.Where("sale_id = ? AND buyer IN ?", sale, buyers).Delete(&offerRow{}).Error
}
