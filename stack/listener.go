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
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"seckill/stack/capacity"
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
	socket *capacity.Connections
	url    string
	server *http.Server
}

func newListener(ctx context.Context, host string, port int, portVariable string, maxConnections int) (*listener, error) {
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
	return &listener{socket: capacity.Limit(socket, maxConnections), url: "http://" + net.JoinHostPort(host, chosen)}, err
}

func (l *listener) loopback() bool {
	address, ok := l.socket.Addr().(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

func (l *listener) serve(handler http.Handler, fail func(error)) {
	l.server = &http.Server{
		Handler: l.socket.Handler(handler), ConnContext: l.socket.ConnContext, ConnState: l.socket.ConnState, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := l.server.Serve(l.socket); !errors.Is(err, http.ErrServerClosed) {
			fail(err)
		}
	}()
}

// drain takes no new request, and waits for those under way.
func (l *listener) drain() {
	defer l.close()
	if l.server == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	// Shutdown would wait five seconds for a connection that has sent nothing yet.
	defer time.AfterFunc(unusedGrace, l.socket.CloseWaiting).Stop()
	if err := l.server.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
		slog.Warn("cutting off requests that have not ended", "url", l.url)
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
