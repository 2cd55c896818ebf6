package settings

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

const (
	// A key must fit in a purchase's metadata, and a URL in DTM's store.
	maxBranchKeyBytes = 64
	maxBranchURLBytes = 900
)

// Branches returns the URL of each added branch by its key. An error names an entry only by its
// position, since a password may be in any part of one that is malformed.
func (s *Sales) Branches() (map[string]string, error) {
	branches := map[string]string{}
	for n, entry := range s.Branch {
		key, address, _ := strings.Cut(entry, "=")
		if fault := branchFault(key, address, branches); fault != "" {
			return nil, fmt.Errorf("entry %d %s", n+1, fault)
		}
		branches[key] = address
	}
	return branches, nil
}

func branchFault(key, address string, earlier map[string]string) string {
	switch {
	case key == "" || address == "" || strings.Contains(key, "://"):
		return "must be KEY=URL"
	case len(key) > maxBranchKeyBytes || !utf8.ValidString(key) || key != strings.TrimSpace(key):
		return fmt.Sprintf("must have a key of at most %d bytes of UTF-8, with no space around it", maxBranchKeyBytes)
	case earlier[key] != "":
		return "has the same key as an earlier one"
	case !isHTTP(address) || leaksPassword(address):
		return "must have a URL that starts with http:// or https://; in a password, write / ? # ; as %2F %3F %23 %3B"
	case len(address) > maxBranchURLBytes:
		return fmt.Sprintf("must have a URL of at most %d bytes", maxBranchURLBytes)
	}
	return ""
}

// leaksPassword finds a password that holds one of / ? #. Its start would pass for the port, and its rest be shown as a path.
func leaksPassword(address string) bool {
	parsed, err := url.Parse(address)
	return err != nil || parsed.User == nil && strings.Contains(address, "@") && strings.Contains(parsed.Host, ":")
}
