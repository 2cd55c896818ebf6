package shopcli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"seckill/seckill-api/shopapi"
)

const maxSaleFileBytes = 1 << 20

// ReadSale reads a sale's terms from a JSON file, or from standard input for "-".
// The terms that are set in overrides replace the file's. With no path, they are all there is.
func ReadSale(path string, overrides shopapi.NewSale) (sale shopapi.NewSale, err error) {
	if path == "" {
		return overrides, nil
	}
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil { //nolint:gosec // the operator's own choice of file
			return sale, err
		}
		defer file.Close()
	}
	// Without a byte order mark the bytes pass unchanged, so that another encoding is refused and not garbled.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSaleFileBytes+1))
	switch {
	case err != nil:
		return sale, err
	case len(text) > maxSaleFileBytes:
		return sale, fmt.Errorf("%s is over %d bytes, too large for a sale", path, maxSaleFileBytes)
	case len(bytes.TrimSpace(text)) == 0:
		return sale, fmt.Errorf("%s is empty", path)
	}
	if err := shopapi.Decode(text, &sale); err != nil {
		return sale, fmt.Errorf("%s: %w", path, err)
	}
	for field, value := range reflect.ValueOf(overrides).Fields() {
		if !value.IsZero() {
			reflect.ValueOf(&sale).Elem().FieldByIndex(field.Index).Set(value)
		}
	}
	return sale, nil
}

// SaveExport copies an export to path, or to standard output for "". The file appears only once it is whole.
func SaveExport(path string, export io.Reader) error {
	if path == "" {
		return copyExport(os.Stdout, export)
	}
	file, err := renameio.NewPendingFile(path)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // only a temporary file is left
	if err := copyExport(file, export); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func copyExport(to io.Writer, export io.Reader) error {
	if _, err := io.Copy(to, export); err != nil {
		return fmt.Errorf("the export was cut short: %w", err)
	}
	return nil
}
