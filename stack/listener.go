package stack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"seckill/stack/settings"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = 30 * time.Second
	writeTimeout   = 15 * time.Minute // an export streams a whole sale
	idleTimeout    = 2 * time.Minute  // longer than our clients keep a connection, so that they close it first
	maxHeaderBytes = 32 << 10
	drainTimeout   = 35 * time.Second // a buyer may wait for 30
	unusedGrace    = 250 * time.Millisecond
	metricsPath    = "/metrics"
)

// listener is a port, and the HTTP server on it.
type listener struct {
	socket net.Listener
	url    string
	server *http.Server
	// unused holds the connections that have sent nothing yet. Shutdown would wait five seconds for them.
	unused sync.Map
}

func newListener(ctx context.Context, host string, port int, portVariable string) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("port %d is taken: stop the program that uses it, or choose another with %s", port, settings.Flag(portVariable))
	}
	if err != nil {
		return nil, settings.Problem(portVariable, err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	_, chosen, err := net.SplitHostPort(socket.Addr().String())
	return &listener{socket: socket, url: "http://" + net.JoinHostPort(host, chosen)}, err
}

func (l *listener) loopback() bool {
	address, ok := l.socket.Addr().(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

func (l *listener) serve(handler http.Handler, fail func(error)) {
	l.server = &http.Server{
		Handler: handler, ConnState: l.track, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := l.server.Serve(l.socket); !errors.Is(err, http.ErrServerClosed) {
			fail(err)
		}
	}()
}

func (l *listener) track(connection net.Conn, state http.ConnState) {
	if state == http.StateNew {
		l.unused.Store(connection, nil)
	} else if state != http.StateIdle {
		l.unused.Delete(connection)
	}
}

// drain takes no new request, and waits for those under way.
func (l *listener) drain() {
	defer l.close()
	if l.server == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	defer time.AfterFunc(unusedGrace, l.closeUnused).Stop()
	if err := l.server.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
		slog.Warn("cutting off requests that have not ended", "url", l.url)
	}
}

func (l *listener) closeUnused() {
	for key := range l.unused.Range {
		if connection, ok := key.(net.Conn); ok {
			_ = connection.Close()
		}
	}
}

func (l *listener) close() {
	if l.server != nil {
		_ = l.server.Close()
	}
	_ = l.socket.Close()
}

// metricsHandler leaves out pprof's cmdline, where secrets given as flags would show.
func metricsHandler(withProfiles bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+metricsPath, promhttp.Handler())
	if withProfiles {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}
