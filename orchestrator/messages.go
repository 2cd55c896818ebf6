package orchestrator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/gin-gonic/gin"
)

// stepBranchID is the field in which an expanded step keeps the branch id that DTM would have given it.
const stepBranchID = "branch_id"

// expandTopics rewrites a message to a topic as one with a step for each subscriber. DTM would look the
// topic up in a map that it reads without a lock, so that map must never change, and it stays empty.
func (s *store) expandTopics(c *gin.Context) {
	err := dtmimp.CatchP(func() {
		body, err := c.GetRawData()
		dtmimp.E2P(err)
		if bytes.Contains(body, []byte(`"topic:`)) {
			body = s.withSubscribers(body)
		}
		c.Request.Body = io.NopCloser(bytes.NewReader(body))
	})
	if err != nil {
		c.AbortWithStatusJSON(http.StatusInternalServerError, gin.H{"message": err.Error()}) // as DTM words its errors
	}
}

func (s *store) withSubscribers(body []byte) []byte {
	var message storage.TransGlobalStore
	dtmimp.MustUnmarshal(body, &message)
	if message.TransType != "msg" {
		return body
	}
	payloads := message.Payloads
	for _, step := range message.Steps {
		if step["data"] != "" { // where DTM's older clients put a payload
			payloads = append(payloads, step["data"])
		}
	}
	dtmimp.PanicIf(len(payloads) < len(message.Steps), fmt.Errorf("%d steps need as many payloads", len(message.Steps)))
	var steps []map[string]string
	var stepPayloads []string
	for i, step := range message.Steps {
		subscribers := s.subscribers(step[dtmimp.OpAction])
		for j, subscriber := range subscribers {
			id := fmt.Sprintf("%02d", i+1)
			if len(subscribers) > 1 {
				id += fmt.Sprintf("-%02d", j+1)
			}
			steps = append(steps, map[string]string{dtmimp.OpAction: subscriber.URL, stepBranchID: id})
			stepPayloads = append(stepPayloads, payloads[i])
		}
	}
	var request map[string]json.RawMessage
	dtmimp.MustUnmarshal(body, &request)
	request["steps"], request["payloads"] = dtmimp.MustMarshal(steps), dtmimp.MustMarshal(stepPayloads)
	return dtmimp.MustMarshal(request)
}

// subscribers reads a topic from the database, so a change made through any instance holds at once.
// An action that is a plain URL is its own only subscriber.
func (s *store) subscribers(action string) (subscribers []dtmsvr.Subscriber) {
	topic, isTopic := strings.CutPrefix(action, dtmimp.MsgTopicPrefix)
	if !isTopic {
		return []dtmsvr.Subscriber{{URL: action}}
	}
	if rows := s.FindKV(topicsCategory, topic); topic != "" && len(rows) == 1 {
		dtmimp.MustUnmarshalString(rows[0].V, &subscribers)
	}
	dtmimp.PanicIf(len(subscribers) == 0, fmt.Errorf("topic not found, or without subscribers: %q", topic))
	return subscribers
}

// adjustMessage changes a message just before it is stored. DTM goes on with these same values.
func adjustMessage(message *storage.TransGlobalStore, ops []storage.TransBranchStore) {
	for i, step := range message.Steps {
		if id := step[stepBranchID]; id != "" {
			ops[i].BranchID = id
		}
	}
	if message.Concurrent {
		// DTM would call the branches in goroutines that recover nothing: a store error would end the process.
		message.Concurrent = false
		message.Options = dtmimp.MustMarshalString(message.TransOptions)
	}
}
