package settle

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

const maxGIDLength = 100

// newGID starts with the time, so that gids are appended to DTM's indexes and the barriers'.
// It is lower case, and so cannot spell a keyword of DTM's.
func newGID() string {
	return strconv.FormatInt(time.Now().UnixMilli(), 32) + "-" + strings.ToLower(rand.Text()[:12])
}

// childGID names a successor. The same part of the same parent always has the same purchases, so a gid never
// gets a second payload, even if a failover of Redis makes two settlers finish the parent.
// A long path is folded into a digest, to fit DTM's column. The parts are:
//
//	r         the same purchases again
//	1 to 8    a narrower part
//	a, b      those that a refusal did not name, and then those that it did
//	e…, p…    those that have not ended, or that share a mode and branches; a digest of their ids follows
func childGID(gid, part string) string {
	if len(gid) > maxGIDLength {
		gid = rootOf(gid) + "." + digest(gid)
	}
	return gid + "." + part
}

// rootOf returns the gid of the batch that a transaction's purchases were first sealed in.
func rootOf(gid string) string {
	root, _, _ := strings.Cut(gid, ".")
	return root
}

func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, " ")))
	return hex.EncodeToString(sum[:6])
}
