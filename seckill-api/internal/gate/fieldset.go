package gate

import (
	"hash/maphash"
	"slices"
)

// fieldSet remembers which fields have been met, in about eight bytes each: a sale can have millions, and a map would take
// over four times as much. It keeps 48 bits of a randomly seeded hash, so with two million fields in it, it
// mistakes one stranger in 140 million for a member, and the next comparison does not repeat that mistake.
type fieldSet struct {
	seed maphash.Seed
	// buckets are chosen by 16 bits of the hash, and hold another 32.
	buckets map[uint16][]uint32
}

func newFieldSet() fieldSet {
	return fieldSet{seed: maphash.MakeSeed(), buckets: map[uint16][]uint32{}}
}

func (s fieldSet) add(field string) {
	hash := maphash.String(s.seed, field)
	s.buckets[uint16(hash>>32)] = append(s.buckets[uint16(hash>>32)], uint32(hash))
}

func (s fieldSet) has(field string) bool {
	hash := maphash.String(s.seed, field)
	return slices.Contains(s.buckets[uint16(hash>>32)], uint32(hash))
}

func (s fieldSet) isEmpty() bool { return len(s.buckets) == 0 }
