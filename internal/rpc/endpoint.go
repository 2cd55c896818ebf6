package rpc

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"seckill/internal/crowd"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

const maxRequestBytes = 8 << 20

// None is the input or output of a call that has none.
type None struct{}

// Endpoint is the path of a call with one reply.
type Endpoint[In, Out any] string

// Call sends in to the service. A refusal comes back as a *problem.Error.
func (e Endpoint[In, Out]) Call(ctx context.Context, service Client, in In) (out Out, err error) {
	err = e.call(ctx, service, in, func(reply *http.Response) error { return jsonx.Read(reply.Body, &out) })
	return out, err
}

// CallForText is Call for a reply that is passed on as it is. It writes the JSON to text.
func (e Endpoint[In, Out]) CallForText(ctx context.Context, service Client, in In, text *bytes.Buffer) error {
	return e.call(ctx, service, in, func(reply *http.Response) error {
		text.Grow(int(min(reply.ContentLength, maxRequestBytes)) + bytes.MinRead)
		_, err := text.ReadFrom(reply.Body)
		return err
	})
}

func (e Endpoint[In, Out]) call(ctx context.Context, service Client, in In, read func(*http.Response) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	response, err := service.post(ctx, string(e), in)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := read(response); err != nil {
		return fmt.Errorf("read the reply of %s: %w", string(e), err)
	}
	return nil
}

// Serve answers the call with handle.
func (e Endpoint[In, Out]) Serve(mux *http.ServeMux, handle func(context.Context, In) (Out, error)) {
	serve(mux, string(e), func(w http.ResponseWriter, r *http.Request, in In) error {
		out, err := handle(contextOf(r), in)
		if err == nil {
			_ = jsonx.Write(w, out) // fails only when the caller has gone
		}
		return err
	})
}

// ServeText is Serve for a handler that encodes its own reply.
func (e Endpoint[In, Out]) ServeText(mux *http.ServeMux, handle func(context.Context, In) ([]byte, error)) {
	serve(mux, string(e), func(w http.ResponseWriter, r *http.Request, in In) error {
		text, err := handle(contextOf(r), in)
		if err == nil {
			w.Header().Set("Content-Length", strconv.Itoa(len(text)))
			_, _ = w.Write(text) // fails only when the caller has gone
		}
		return err
	})
}

func contextOf(r *http.Request) context.Context {
	if r.Header.Get(crowdHeader) != "" {
		return crowd.Mark(r.Context())
	}
	return r.Context()
}

func serve[In any](mux *http.ServeMux, path string, handle func(http.ResponseWriter, *http.Request, In) error) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var in In
		w.Header().Set("Content-Type", "application/json")
		err := jsonx.Read(http.MaxBytesReader(w, r.Body, maxRequestBytes), &in)
		if err == nil {
			err = handle(w, r, in)
		}
		if err != nil {
			problem.Write(w, r, err)
		}
	})
}
