package chaos

import (
	"strconv"
	"strings"
)

// oddWords is text that a careless system would take for its own. All of it is valid as a buyer's id,
// a name or value of metadata, and an address.
var oddWords = []string{
	// Fields of the gate, whole and without the letter that the first release put before a buyer's id.
	"born", "orn", "terms", "taken", "total", "limit", "changes", "paused", "aused", "tail", "head", "waiting", "e1",
	// Fields of a batch and of DTM, and the words that DTM obeys anywhere in a reply.
	"id", "gid", "buyer", "refusal", "dtm_result", "FAILURE", "ONGOING", "SUCCESS", `{"dtm_result":"FAILURE"}`,
	// Verdicts, reasons and values.
	"queued", "ordered", "failed:sold_out", "duplicate", "lost", "null", "nil", "0", "-1", "1e3",
	// Separators, quotes and patterns of Redis, Lua, JSON, SQL, URLs and spreadsheets.
	"|", "1|1|||||ordered", ":", "{0}", "*", "%s", "%", "_", `"`, `"}]`, `\`, "'; --", "?", "a/../b", "<b>&", "=1+1", ",", "\t", "\n", "\x00",
	// Look-alikes, among them those of the coupon branch's key, which must not call that branch.
	" ", "li", "Li", "li ", " li", "lǐ", "li\u030c", "李", "🛒", "\u202eli", "\u2028", "Coupon", "coupon ",
}

// lookAlikes are forms of one name that differ only in what a database's collation might ignore.
var lookAlikes = []func(string) string{
	func(name string) string { return name },
	strings.ToUpper,
	func(name string) string { return name + " " },
	func(name string) string { return strings.ReplaceAll(name, "e", "é") },
	func(name string) string { return strings.ReplaceAll(name, "e", "e\u0301") },
}

// oddName gives each number its own name, and neighbouring numbers names that look alike. The prefix must have an "e".
func oddName(prefix string, number uint64) string {
	family, forms := number/uint64(len(lookAlikes)), uint64(len(lookAlikes))
	name := prefix + "-" + strconv.FormatUint(family, 36) + "-"
	if family%4 == 0 {
		name += oddWords[family/4%uint64(len(oddWords))]
	}
	return lookAlikes[number%forms](name)
}

func (c *client) oddWord() string { return oddWords[c.dice.IntN(len(oddWords))] }

// oddKey is an odd word as far as an HTTP header can carry one: without control characters or outer spaces.
func (c *client) oddKey() string {
	if word := strings.Trim(c.oddWord(), " \t\n\x00"); word != "" {
		return word
	}
	return "key"
}

func (c *client) oddMetadata() map[string]string {
	metadata := map[string]string{}
	for range 1 + c.dice.IntN(3) {
		metadata[c.oddWord()] = c.oddWord()
	}
	return metadata
}
