package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/dtm-labs/dtm/dtmsvr"
	"github.com/dtm-labs/dtm/dtmsvr/storage"

	"seckill/internal/jsonx"
)

// topicsInterval is how soon an instance learns of a change made through another.
const topicsInterval = 3 * time.Second

// loadTopics gives DTM a new map of the topics. DTM's own refresh never forgets a deleted topic,
// and writes to the map while requests read it, which ends the process.
func (s *store) loadTopics(ctx context.Context) error {
	s.loadingTopics.Lock()
	defer s.loadingTopics.Unlock()
	ctx, cancel := bounded(ctx)
	defer cancel()
	var rows []storage.KVStore
	if err := s.db.WithContext(ctx).Where("cat = 'topics'").Find(&rows).Error; err != nil {
		return err
	}
	loaded := map[string]dtmsvr.Topic{}
	for _, row := range rows {
		topic := dtmsvr.Topic{Name: row.K, Version: row.Version}
		if err := jsonx.Unmarshal([]byte(row.V), &topic.Subscribers); err != nil {
			return fmt.Errorf("topic %q: %w", row.K, err)
		}
		loaded[row.K] = topic
	}
	if !reflect.DeepEqual(loaded, topics) {
		topics = loaded // DTM's readers take no lock, and see the old map or the new
	}
	return nil
}

// CreateKV, like UpdateKV and DeleteKV, takes effect on this instance at once.
func (s *store) CreateKV(category, key, value string) error {
	return errors.Join(s.Store.CreateKV(category, key, value), s.loadTopics(context.Background()))
}

// UpdateKV changes a topic's subscribers.
func (s *store) UpdateKV(row *storage.KVStore) error {
	return errors.Join(s.Store.UpdateKV(row), s.loadTopics(context.Background()))
}

// DeleteKV deletes a topic.
func (s *store) DeleteKV(category, key string) error {
	return errors.Join(s.Store.DeleteKV(category, key), s.loadTopics(context.Background()))
}
