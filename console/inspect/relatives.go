package inspect

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"seckill/orchestrator/dtmapi"
)

// The settler names a child by adding one of these to its parent's gid.
var childSuffixes = strings.Fields(".r .a .b .1 .2 .3 .4 .5 .6 .7 .8 .p1 .p2 .p3 .p4 .p5 .p6 .p7 .p8")

// findRelatives asks DTM about each name, because not every part of a batch becomes a transaction.
func (r *Report) findRelatives(ctx context.Context, dtm dtmapi.Client) error {
	var lookups errgroup.Group
	lookups.Go(func() error {
		for name := r.GID; r.Parent == "" && strings.Contains(name, "."); {
			name = name[:strings.LastIndexByte(name, '.')]
			parent, err := dtm.Find(ctx, name)
			if r.Parent = parent.GID; err != nil {
				return err
			}
		}
		return nil
	})
	children := make([]string, len(childSuffixes))
	for i, suffix := range childSuffixes {
		if r.Status == dtmapi.Failed {
			lookups.Go(func() error {
				child, err := dtm.Find(ctx, r.GID+suffix)
				children[i] = child.GID
				return err
			})
		}
	}
	err := lookups.Wait()
	r.Children = append(r.Children, slices.DeleteFunc(children, func(gid string) bool { return gid == "" })...)
	return err
}
