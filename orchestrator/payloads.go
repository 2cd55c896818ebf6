package orchestrator

import (
	"bytes"
	"slices"

	"github.com/dtm-labs/dtm/dtmsvr/storage"
)

// DTM stores a payload with each op: four copies of a batch for two branches. An op whose payload
// is that of the op before it stores this mark instead. No payload can be taken for the mark,
// because payloads arrive as JSON strings and the mark is not UTF-8.
var repeatMark = []byte{0xFF}

func withoutRepeats(ops []storage.TransBranchStore) []storage.TransBranchStore {
	stored := slices.Clone(ops)
	for i := 1; i < len(ops); i++ {
		if bytes.Equal(ops[i].BinData, ops[i-1].BinData) {
			stored[i].BinData = repeatMark
		}
	}
	return stored
}

func withRepeats(stored []storage.TransBranchStore) []storage.TransBranchStore {
	for i := 1; i < len(stored); i++ {
		if bytes.Equal(stored[i].BinData, repeatMark) {
			stored[i].BinData = stored[i-1].BinData
		}
	}
	return stored
}

func payloadBytes(ops []storage.TransBranchStore) (sum int) {
	for _, op := range ops {
		sum += len(op.BinData)
	}
	return sum
}
