package bench

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const replyTimeout = 40 * time.Second

// load is HTTP traffic at one server. It shares the cores with what it measures, so it writes
// requests by hand on connections of its own: http.Client would cost as much as the API does.
type load struct {
	url         string
	connections int
	// A load ends after count requests or after duration, whichever is set, and otherwise with its context.
	count    int
	duration time.Duration
	// rate makes the load open-loop: request i is due at i/rate, and its latency counts from then.
	rate    float64
	request func(i int) request
	// onReply, if set, gets each reply on its connection's goroutine.
	onReply func(status int, body []byte)
}

type request struct{ method, path, token, key, body string }

// replies is what a load got back.
type replies struct {
	began     time.Time
	elapsed   time.Duration
	statuses  map[int]int
	latencies []timed
}

type timed struct {
	request int
	took    time.Duration
}

func (l load) run(ctx context.Context) (replies, error) {
	all := replies{began: time.Now(), statuses: map[int]int{}}
	var next atomic.Int64
	var merging sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for range l.connections {
		group.Go(func() error {
			own, err := l.runConnection(ctx, all.began, &next)
			merging.Lock()
			defer merging.Unlock()
			all.latencies = append(all.latencies, own.latencies...)
			for status, count := range own.statuses {
				all.statuses[status] += count
			}
			return err
		})
	}
	err := group.Wait()
	all.elapsed = time.Since(all.began)
	return all, err
}

// start runs the load beside its caller. The function that it returns waits for the end.
func (l load) start(ctx context.Context) (wait func() (replies, error)) {
	wait = sync.OnceValues(func() (replies, error) { return l.run(ctx) })
	go func() { _, _ = wait() }()
	return wait
}

func (l load) runConnection(ctx context.Context, began time.Time, next *atomic.Int64) (replies, error) {
	own := replies{statuses: map[int]int{}}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(l.url, "http://"))
	if err != nil {
		return own, err
	}
	defer connection.Close()
	reader := bufio.NewReader(connection)
	var text []byte
	for ctx.Err() == nil {
		i, due := int(next.Add(1)-1), time.Now()
		if l.rate > 0 {
			due = began.Add(time.Duration(float64(i) / l.rate * float64(time.Second)))
		}
		if l.count > 0 && i >= l.count || l.duration > 0 && due.Sub(began) >= l.duration {
			return own, nil
		}
		time.Sleep(time.Until(due))
		text = l.request(i).append(text[:0])
		status, err := l.exchange(connection, reader, text)
		if err != nil {
			return own, err
		}
		own.statuses[status]++
		own.latencies = append(own.latencies, timed{request: i, took: time.Since(due)})
	}
	return own, ctx.Err()
}

func (r request) append(text []byte) []byte {
	text = fmt.Appendf(text, "%s %s HTTP/1.1\r\nHost: seckill\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n", r.method, r.path, r.token, len(r.body))
	if r.key != "" {
		text = append(append(append(text, "Idempotency-Key: "...), r.key...), "\r\n"...)
	}
	return append(append(text, "\r\n"...), r.body...)
}

func (l load) exchange(connection net.Conn, reader *bufio.Reader, text []byte) (status int, _ error) {
	if err := connection.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return 0, err
	}
	if _, err := connection.Write(text); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if l.onReply == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return response.StatusCode, err
	}
	body, err := io.ReadAll(response.Body)
	l.onReply(response.StatusCode, body)
	return response.StatusCode, err
}

// only fails unless every reply had the status: a fast error is no result.
func (r replies) only(status int) error {
	if r.statuses[status] != len(r.latencies) || len(r.latencies) == 0 {
		return fmt.Errorf("wanted only status %d, and got %v", status, r.statuses)
	}
	return nil
}

func (r replies) perSecond() float64 { return float64(len(r.latencies)) / r.elapsed.Seconds() }

// where keeps the replies to some of the requests.
func (r replies) where(keep func(request int) bool) replies {
	r.latencies = slices.DeleteFunc(slices.Clone(r.latencies), func(t timed) bool { return !keep(t.request) })
	return r
}

func (r replies) percentile(p int) time.Duration {
	if len(r.latencies) == 0 {
		return 0
	}
	slices.SortFunc(r.latencies, func(a, b timed) int { return int(a.took - b.took) })
	return r.latencies[len(r.latencies)*p/100].took
}

func (r replies) latency() string {
	return fmt.Sprintf("p50 %s, p99 %s", short(r.percentile(50)), short(r.percentile(99)))
}
