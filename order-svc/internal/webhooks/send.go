package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"seckill/internal/jsonx"
	"seckill/internal/redact"
	"seckill/order-svc/orderapi"
)

const (
	// maxRequests bounds the requests in flight to one endpoint. As many failures in a row end a round.
	maxRequests    = 16
	requestTimeout = 15 * time.Second
	// A round starts no request after this long, so that the progress of a slow endpoint is saved too.
	maxRoundTime  = 2 * time.Second
	maxReplyBytes = 64 << 10
)

var client = &http.Client{
	Timeout: requestTimeout,
	// A redirect would send buyers' data, and a password, to an address that no operator has named.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second, Control: refuseLinkLocal}).DialContext,
		MaxIdleConnsPerHost: maxRequests * orderapi.MaxWebhooks,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	},
}

// refuseLinkLocal keeps webhooks from the addresses at which clouds serve a machine's own credentials.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err == nil && to.Addr().Unmap().IsLinkLocalUnicast() {
		return errors.New("a webhook cannot go to a link-local address")
	}
	return nil
}

// sending is one round's requests.
type sending struct {
	hook webhook
	end  time.Time

	mutex              sync.Mutex
	accepted, failures int
	lastError          string
	// gaveUp is set once so many requests in a row have failed that the endpoint seems to be down.
	gaveUp bool
}

// send delivers chains side by side, and each chain's events one after another, up to its first failure.
func send(ctx context.Context, hook webhook, chains [][]parcel) *sending {
	s := &sending{hook: hook, end: time.Now().Add(maxRoundTime)}
	next := make(chan []parcel, len(chains))
	for _, chain := range chains {
		next <- chain
	}
	close(next)
	var senders sync.WaitGroup
	for range min(maxRequests, len(chains)) {
		senders.Go(func() {
			for chain := range next {
				for _, p := range chain {
					if !s.mayGoOn(ctx) || !s.note(ctx, p.held, post(ctx, hook, p.event)) {
						break
					}
				}
			}
		})
	}
	senders.Wait()
	return s
}

func (s *sending) mayGoOn(ctx context.Context) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return !s.gaveUp && ctx.Err() == nil && time.Now().Before(s.end)
}

// note records how a request went, and reports whether its event was accepted.
func (s *sending) note(ctx context.Context, held *heldEvent, err error) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case err == nil:
		deliveries.WithLabelValues(s.hook.Name, "accepted").Inc()
		held.done, s.accepted, s.failures = true, s.accepted+1, 0
	case ctx.Err() == nil:
		deliveries.WithLabelValues(s.hook.Name, "failed").Inc()
		held.Failures, s.failures = held.Failures+1, s.failures+1
		held.retryAt = time.Now().Add(backoff(held.Failures))
		s.lastError, s.gaveUp = fmt.Sprintf("%.250s", redact.URLsAndPaths(err.Error())), s.gaveUp || s.failures >= maxRequests
	}
	return err == nil
}

func post(ctx context.Context, hook webhook, event orderapi.Event) error {
	body, now := jsonx.Marshal(&event), time.Now()
	signatures, err := hook.sign(event.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "seckill")
	request.Header.Set(standardwebhooks.HeaderWebhookID, event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signatures)
	request.Header["Idempotency-Key"] = nil // this lets net/http try again on a connection that was closed while idle
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w", event.ID, failure.Err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // read only so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: the endpoint answered %d", event.ID, response.StatusCode)
	}
	return nil
}

func (h webhook) sign(id string, now time.Time, body []byte) (string, error) {
	signatures := []string{h.Secret}
	if h.OldSecretUntil != nil && now.Before(*h.OldSecretUntil) {
		signatures = append(signatures, h.OldSecret)
	}
	for i, secret := range signatures {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err == nil {
			signatures[i], err = signer.Sign(id, now, body)
		}
		if err != nil {
			return "", fmt.Errorf("sign: %w", err)
		}
	}
	return strings.Join(signatures, " "), nil
}
