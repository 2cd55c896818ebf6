package console

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"seckill/seckill-api/shopapi"
)

// Variants are typed one to a line, with bars between these columns. Commas would clash with amounts.
const variantColumns = "id | stock | price | name | SKU"

// typedVariants leaves out a price or a SKU that is the sale's, so that it goes on following the sale's.
func typedVariants(sale shopapi.Sale) string {
	var text strings.Builder
	lines := csv.NewWriter(&text)
	lines.Comma = '|'
	for _, variant := range sale.Variants {
		cells := []string{variant.ID, strconv.FormatInt(variant.Stock, 10), "", variant.Name, ""}
		if variant.Price != sale.Price {
			cells[2] = typedMoney(variant.Price, sale.Currency)
		}
		if variant.SKU != sale.SKU {
			cells[4] = variant.SKU
		}
		_ = lines.Write(cells) // a Builder cannot fail
	}
	lines.Flush()
	return text.String()
}

func parseVariants(text, currencyCode string) (variants []shopapi.NewVariant, _ error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = '|', -1, true, true
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	for i, cells := range lines {
		variant, err := parseVariant(cells, currencyCode)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		variants = append(variants, variant)
	}
	return variants, nil
}

func parseVariant(typed []string, currencyCode string) (variant shopapi.NewVariant, _ error) {
	var cells [5]string
	if len(typed) < 2 || len(typed) > len(cells) {
		return variant, errors.New("write " + variantColumns + ", or at least the first two")
	}
	for i, cell := range typed {
		cells[i] = strings.TrimSpace(cell)
	}
	stock, err := parseNumber(cells[1], 0)
	if err != nil {
		return variant, fmt.Errorf("the stock %w", err)
	}
	variant = shopapi.NewVariant{ID: cells[0], Stock: &stock, Name: cells[3], SKU: cells[4]}
	if cells[2] != "" {
		price, err := parseMoney(cells[2], currencyCode)
		if err != nil {
			return variant, fmt.Errorf("the price: %w", err)
		}
		variant.Price = &price
	}
	return variant, nil
}
