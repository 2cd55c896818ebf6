package web

import (
	"net/http"
	"reflect"

	"github.com/labstack/echo/v4"

	"seckill/internal/jsonx"
)

// route is one operation of the API. The router and the OpenAPI document are both made from it.
type route struct {
	method, path string
	name         string
	summary      string
	access       access
	// parameters names what the route reads from the query and the headers; "!" marks what is required.
	parameters []string
	// statuses lists the successes, the usual one first. Without any, it is 200.
	statuses []int
	action   action
}

// action is a handler, with the types that it reads and writes.
type action struct {
	body, reply reflect.Type
	run         func(call) error
}

var jsonContent = []string{"application/json"}

// takes makes an action from a handler with a JSON body and a JSON reply.
func takes[Body, Reply any](handle func(call, Body) (Reply, error)) action {
	return action{body: reflect.TypeFor[Body](), reply: reflect.TypeFor[Reply](), run: func(c call) error {
		body, err := readBody[Body](c)
		if err != nil {
			return err
		}
		reply, err := handle(c, body)
		if err != nil {
			return err
		}
		return c.send(reply)
	}}
}

// answers makes an action from a handler that takes no fields.
func answers[Reply any](handle func(call) (Reply, error)) action {
	made := takes(func(c call, _ struct{}) (Reply, error) { return handle(c) })
	made.body = nil
	return made
}

func (c call) send(reply any) error {
	c.Response().Header()[echo.HeaderContentType] = jsonContent
	return jsonx.Write(c.Response(), reply)
}

func (r route) successes() []int {
	if len(r.statuses) == 0 {
		return []int{http.StatusOK}
	}
	return r.statuses
}

func (a *api) handler(r route) echo.HandlerFunc {
	status := r.successes()[0]
	return func(e echo.Context) (err error) {
		c := call{Context: e}
		if c.buyer, err = a.admit(e.Request(), r.access); err != nil {
			return err
		}
		if err := c.readTarget(); err != nil {
			return err
		}
		e.Response().Status = status
		return r.action.run(c)
	}
}
