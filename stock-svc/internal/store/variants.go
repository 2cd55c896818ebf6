package store

import (
	"slices"

	"gorm.io/gorm"

	"seckill/stock-svc/stockapi"
)

type variantRow struct {
	stockapi.Variant
	SaleID   string
	Position int
}

func (variantRow) TableName() string { return "variants" }

// item names one stock: that of a variant, or with an empty variant that of a sale which has none.
type item struct{ sale, variant string }

// loadVariants fills in the variants of the rows. They agree with the rows only if tx has
// locked those, or reads everything as of one moment.
func loadVariants(tx *gorm.DB, rows []saleRow) error {
	sales, ids := map[string]*saleRow{}, []string{}
	for i, row := range rows {
		if row.HasVariants {
			sales[row.ID], ids = &rows[i], append(ids, row.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	var variants []variantRow
	err := tx.Where("sale_id IN ?", ids).Order("position").Find(&variants).Error
	for _, row := range variants {
		sales[row.SaleID].Variants = append(sales[row.SaleID].Variants, row.Variant)
	}
	return err
}

// replaceVariants writes a sale's variants in place of those that it had.
func replaceVariants(tx *gorm.DB, sale string, before, after []stockapi.Variant) error {
	if slices.Equal(before, after) {
		return nil
	}
	if err := tx.Where("sale_id = ?", sale).Delete(&variantRow{}).Error; err != nil || len(after) == 0 {
		return err
	}
	rows := make([]variantRow, len(after))
	for i, variant := range after {
		rows[i] = variantRow{Variant: variant, SaleID: sale, Position: i}
	}
	return tx.Create(&rows).Error
}

// setOffers gives a sale the counts of offers, which came from its Offers.
func setOffers(sale *stockapi.Sale, offers []stockapi.Variant) {
	if len(sale.Variants) > 0 {
		sale.Variants = offers
	}
	sale.Total, sale.Available = 0, 0
	for _, offer := range offers {
		sale.Total += offer.Total
		sale.Available += offer.Available
	}
}

// fillStock makes every unit of a sale available.
func fillStock(sale *stockapi.Sale) {
	offers := slices.Clone(sale.Offers())
	for i := range offers {
		offers[i].Available = offers[i].Total
	}
	setOffers(sale, offers)
}

// byID lets a caller change the elements of offers by their ids.
func byID(offers []stockapi.Variant) map[string]*stockapi.Variant {
	found := make(map[string]*stockapi.Variant, len(offers))
	for i := range offers {
		found[offers[i].ID] = &offers[i]
	}
	return found
}
