package rpc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/crowd"
	"seckill/internal/jsonx"
)

// A stream may be long, so what is bounded is the silence between two rows.
const maxSilence = 30 * time.Second

// Stream is the path of a call that answers with any number of rows, in constant memory.
type Stream[In, Row any] string

// Call yields the rows. A stream that is cut short ends with an error.
func (s Stream[In, Row]) Call(ctx context.Context, service Client, in In) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var none Row
		// A stream would keep one of the crowd's few connections for long, and only rebuilds and operators ask for one.
		ctx, cancel := context.WithCancel(crowd.Unmark(ctx))
		defer cancel()
		silence := time.AfterFunc(maxSilence, cancel)
		defer silence.Stop()
		response, err := service.post(ctx, string(s), in)
		if err != nil {
			yield(none, err)
			return
		}
		defer response.Body.Close()
		rows := jsontext.NewDecoder(bufio.NewReaderSize(watchedReader{response.Body, silence}, 64<<10))
		for {
			var row Row
			err := json.UnmarshalDecode(rows, &row)
			if err == io.EOF { //nolint:errorlint // only a bare EOF is the end; a wrapped one is a cut
				return
			}
			if err != nil {
				yield(none, fmt.Errorf("read the rows of %s: %w", string(s), err))
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

type watchedReader struct {
	io.Reader
	silence *time.Timer
}

func (w watchedReader) Read(into []byte) (int, error) {
	w.silence.Reset(maxSilence)
	defer w.silence.Stop()
	return w.Reader.Read(into)
}

// Serve answers the call with the rows that handle sends.
func (s Stream[In, Row]) Serve(mux *http.ServeMux, handle func(ctx context.Context, in In, send func(Row) error) error) {
	serve(mux, string(s), func(w http.ResponseWriter, r *http.Request, in In) error {
		out, started := bufio.NewWriterSize(PatientWriter(w), 64<<10), false
		err := handle(r.Context(), in, func(row Row) error {
			started = true
			if err := jsonx.Write(out, &row); err != nil {
				return err
			}
			return out.WriteByte('\n')
		})
		if err == nil {
			err = out.Flush()
		}
		if err != nil && started {
			slog.Warn("stream cut short", "path", string(s), "error", err)
			panic(http.ErrAbortHandler) // without the last chunk, the caller cannot take a part for the whole
		}
		return err
	})
}

// PatientWriter renews the server's write deadline at each write, so that a long reply
// is cut off only when its reader stalls.
func PatientWriter(w http.ResponseWriter) io.Writer { return patientWriter{w} }

type patientWriter struct{ w http.ResponseWriter }

func (p patientWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(2 * maxSilence)); err != nil {
		return 0, err
	}
	return p.w.Write(data)
}
