package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

const tailBytes = 3000

// child is one run of a program.
type child struct {
	process *os.Process
	ended   chan struct{}
	err     error // set before ended is closed
}

func spawn(p *Process) (*child, error) {
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := &exec.Cmd{
		Path: p.Path, Args: append([]string{p.Path}, p.Args...), Env: p.Env, Dir: p.Dir,
		Stdout: log, Stderr: log, SysProcAttr: tether(),
	}
	running := &child{ended: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, so that thread must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		started <- err
		if err == nil {
			running.err = command.Wait()
			close(running.ended)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	running.process = command.Process
	return running, nil
}

func (c *child) alive() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// signal can fail only because the child has ended. os.Process never signals a pid that was reused.
func (c *child) signal(signal syscall.Signal) { _ = c.process.Signal(signal) }

// LogTail returns the last lines of the child's output, under the name of their file.
func (p *Process) LogTail() string {
	log, err := os.Open(p.Log)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	_, seekErr := log.Seek(-tailBytes, io.SeekEnd)
	tail, _ := io.ReadAll(io.LimitReader(log, tailBytes))
	if seekErr == nil {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	return fmt.Sprintf("the end of %s:\n%s", p.Log, bytes.TrimSpace(tail))
}

// Run runs the program to its end, even if ctx ends first: a script that is killed leaves its own children behind.
func (p *Process) Run(ctx context.Context) error {
	running, err := spawn(p)
	if err != nil {
		return fmt.Errorf("run %s: %w", p.Name, err)
	}
	<-running.ended
	if running.err != nil {
		return fmt.Errorf("run %s: %w\n%s", p.Name, running.err, p.LogTail())
	}
	return ctx.Err()
}
