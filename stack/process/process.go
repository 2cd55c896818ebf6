// Package process runs a child program that can be stopped, killed, frozen and started again.
// Signals go to the child's pid and to nothing else.
package process

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
	"time"
)

const (
	readyTimeout = 5 * time.Minute // crash recovery of a large database is slow
	readyPoll    = 20 * time.Millisecond
	probeTimeout = 2 * time.Second
	stopTimeout  = time.Minute
	restartPause = 250 * time.Millisecond
)

// Process is a program and, while it runs, its child process. Set its fields before the first Start.
type Process struct {
	Name string
	Path string
	Args []string
	// Env is the child's whole environment; nil means ours.
	Env []string
	Dir string
	// Log is the file to which the child's output is appended.
	Log string
	// Ready returns nil once the child serves.
	Ready func(context.Context) error
	// Supervised starts the child again if it ends other than by Stop or Kill.
	Supervised bool

	mu    sync.Mutex
	child *child // nil unless the program is meant to run
}

// Start runs the program, unless it is running, and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	running, err := p.launch()
	if err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	if err := p.awaitReady(ctx, running); err != nil {
		p.Kill()
		return fmt.Errorf("start %s: %w\n%s", p.Name, err, p.LogTail())
	}
	return nil
}

// Stop asks the child to end and waits for it. It reports an unclean exit, and kills a child that takes too long.
func (p *Process) Stop() error {
	running := p.release()
	if running == nil {
		return nil
	}
	running.signal(syscall.SIGTERM)
	running.signal(syscall.SIGCONT)
	impatience := time.AfterFunc(stopTimeout, func() { running.signal(syscall.SIGKILL) })
	defer impatience.Stop()
	<-running.ended
	if running.err != nil {
		return fmt.Errorf("stop %s: %w", p.Name, running.err)
	}
	return nil
}

// Kill is kill -9. It returns once the child is gone, and the child stays down until Start.
func (p *Process) Kill() {
	if running := p.release(); running != nil {
		running.signal(syscall.SIGKILL)
		<-running.ended
	}
}

// Freeze suspends the child: its connections stay open, and nothing answers.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

// PID returns the child's process id, or 0 if it is not running.
func (p *Process) PID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.child.alive() {
		return 0
	}
	return p.child.process.Pid
}

func (p *Process) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.child != nil {
		p.child.signal(signal)
	}
}

func (p *Process) release() *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	running := p.child
	p.child = nil
	return running
}

func (p *Process) launch() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.child.alive() {
		return p.child, nil
	}
	err := p.replaceChild()
	return p.child, err
}

func (p *Process) replaceChild() error {
	started, err := spawn(p)
	if err != nil {
		return err
	}
	p.child = started
	if p.Supervised {
		go p.supervise(started)
	}
	return nil
}

func (p *Process) supervise(watched *child) {
	<-watched.ended
	for again := true; again; {
		time.Sleep(restartPause)
		p.mu.Lock()
		if again = p.child == watched; again {
			slog.Warn("server ended; starting it again", "server", p.Name, "exit", watched.err, "log", p.Log)
			again = p.replaceChild() != nil
		}
		p.mu.Unlock()
	}
}

func (p *Process) awaitReady(ctx context.Context, running *child) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		probe, endProbe := context.WithTimeout(ctx, probeTimeout)
		err := p.Ready(probe)
		endProbe()
		if err == nil {
			return nil
		}
		select {
		case <-running.ended:
			return errors.Join(errors.New("it ended before it was ready"), running.err)
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for it: %w", ctx.Err(), err)
		case <-time.After(readyPoll):
		}
	}
}
