package store

import (
	"bytes"
	_ "embed"
	"encoding/hex"
	"slices"

	"github.com/maypok86/otter/v2"
	"gorm.io/gorm"

	"seckill/stock-svc/stockapi"
)

//go:embed sql/open_in_bucket.sql
var openInBucketSQL string

// maxRememberedScores bounds the memory for places, at 32 MB.
const maxRememberedScores = 2_000_000

type score = [scoreBytes]byte

// bucketName names the open entries of a draw whose scores start with one byte.
type bucketName struct {
	sale, commitment string
	firstByte        byte
}

// bucket has the scores of those entries in rank order, by variant.
type bucket struct {
	scores  map[string][]score
	entries int64
}

// places tells entrants where they stand. It remembers the buckets that it has read, since all of a draw's entrants
// ask again and again. No entry joins a drawn sale, so a bucket that still has as many entries has the same ones.
type places struct {
	buckets *otter.Cache[bucketName, bucket]
}

func newPlaces() places {
	return places{otter.Must(&otter.Options[bucketName, bucket]{
		MaximumWeight: maxRememberedScores,
		Weigher:       func(_ bucketName, b bucket) uint32 { return uint32(min(b.entries, maxRememberedScores)) }, //nolint:gosec // it is bounded
	})}
}

// of returns the place of each open entry among those that wait for its variant, by buyer. Entries
// that already have an offer are not ahead of anyone. tx must read everything as of one moment.
func (p places) of(tx *gorm.DB, sale stockapi.Sale, entries []entryRow) (map[string]int64, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	inBucket, ofVariant, err := readCounts(tx, sale.ID)
	if err != nil {
		return nil, err
	}
	offered, err := readScores(tx.Table("offers").Select("variant, score").Where("sale_id = ?", sale.ID).Order("score"))
	if err != nil {
		return nil, err
	}
	found := make(map[string]int64, len(entries))
	for _, entry := range entries {
		name := bucketName{sale.ID, sale.Commitment, entry.Score[0]}
		own, known := p.buckets.GetIfPresent(name)
		if !known || own.entries != inBucket[name.firstByte] {
			if own, err = readScores(tx.Raw(openInBucketSQL, map[string]any{"sale": sale.ID, "byte": hex.EncodeToString(entry.Score[:1])})); err != nil {
				return nil, err
			}
			p.buckets.Set(name, own)
		}
		found[entry.Buyer] = 1 + own.aheadOf(entry) - offered.aheadOf(entry)
		if counts := ofVariant[entry.Variant]; counts != nil {
			for _, count := range counts[:name.firstByte] {
				found[entry.Buyer] += count
			}
		}
	}
	return found, nil
}

func (b bucket) aheadOf(entry entryRow) int64 {
	at, _ := slices.BinarySearchFunc(b.scores[entry.Variant], entry.Score, func(s score, own []byte) int { return bytes.Compare(s[:], own) })
	return int64(at)
}

// readCounts returns how many open entries each bucket has: in all, and of each variant.
func readCounts(tx *gorm.DB, sale string) (all [256]int64, byVariant map[string]*[256]int64, _ error) {
	rows, err := tx.Table("waiting_counts").Select("variant, bucket, entries").Where("sale_id = ?", sale).Rows()
	if err != nil {
		return all, nil, err
	}
	defer rows.Close()
	byVariant = map[string]*[256]int64{}
	for rows.Next() {
		var variant string
		var firstByte byte
		var entries int64
		if err := rows.Scan(&variant, &firstByte, &entries); err != nil {
			return all, nil, err
		}
		if byVariant[variant] == nil {
			byVariant[variant] = new([256]int64)
		}
		all[firstByte] += entries
		byVariant[variant][firstByte] += entries
	}
	return all, byVariant, rows.Err()
}

// readScores reads a query's rows of a variant and a score.
func readScores(query *gorm.DB) (b bucket, _ error) {
	rows, err := query.Rows()
	if err != nil {
		return b, err
	}
	defer rows.Close()
	b.scores = map[string][]score{}
	for ; rows.Next(); b.entries++ {
		var variant string
		var stored []byte
		if err := rows.Scan(&variant, &stored); err != nil {
			return b, err
		}
		b.scores[variant] = append(b.scores[variant], score(stored))
	}
	return b, rows.Err()
}
