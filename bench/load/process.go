//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// process is a child that runs until it is stopped.
type process struct {
	cmd   *exec.Cmd
	began time.Time
	log   string
	// alive ends when the process does.
	alive context.Context
	// ending is the signal by which kill ends it.
	ending os.Signal
}

func (b *bench) start(dir, name string, args ...string) (*process, error) {
	messages, err := os.Create(dir + "/log")
	if err != nil {
		return nil, err
	}
	ending := os.Kill
	if profiles := os.Getenv("PROFILES"); profiles != "" && name == b.binary {
		args = append(args, "--cpuprofile", fmt.Sprintf("%s/run-%d.pprof", profiles, time.Now().UnixMilli()))
		ending = os.Interrupt // so that the profile is written
	}
	alive, ended := context.WithCancelCause(context.Background())
	p := &process{b.command(name, args...), time.Now(), messages.Name(), alive, ending}
	p.cmd.Stdout = messages
	p.cmd.Stderr = messages
	if err := errors.Join(p.cmd.Start(), messages.Close()); err != nil {
		ended(err)
		return nil, err
	}
	go func() { ended(errors.Join(fmt.Errorf("%s ended", name), p.cmd.Wait())) }()
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Signal(p.ending) // it may have ended already
	<-p.alive.Done()
}

func (p *process) stop() error {
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		return err
	}
	<-p.alive.Done()
	if !p.cmd.ProcessState.Success() {
		return p.explain(context.Cause(p.alive))
	}
	return nil
}

// explain adds the end of the process's log to a failure.
func (p *process) explain(failure error) error {
	text, err := os.ReadFile(p.log)
	return errors.Join(failure, err, fmt.Errorf("its log ends:\n%s", text[max(0, len(text)-4000):]))
}

// await asks done, with a pause between, until it says yes or the process has ended.
func (p *process) await(what string, pause time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pause) {
		finished, err := done()
		if err = errors.Join(err, context.Cause(p.alive)); err != nil {
			return p.explain(fmt.Errorf("waiting for %s: %w", what, err))
		}
		if finished {
			return nil
		}
	}
	return p.explain(fmt.Errorf("waited %s for %s", patience, what))
}

// used gives what the process has taken since it began.
func (p *process) used(events int) (usage, error) {
	u := usage{events: events, wall: time.Since(p.began).Seconds()}
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err := errors.Join(statErr, statusErr); err != nil {
		return u, err
	}
	const ticksASecond = 100
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	_, highWater, _ := strings.Cut(string(status), "VmHWM:")
	var user, system, kib float64
	_, err := fmt.Sscan(afterName[11]+" "+afterName[12]+" "+highWater, &user, &system, &kib)
	u.cpu = (user + system) / ticksASecond
	u.peak = kib / 1024
	return u, err
}

// timed runs a command to its end under GNU time, since a child's own count of its
// peak memory would start from this process's. It also gives what the command printed.
func timed(cmd *exec.Cmd, dir string, events int) (u usage, printed string, err error) {
	const gnuTime = "/usr/bin/time"
	figures := dir + "/time"
	cmd.Args = append([]string{gnuTime, "-o", figures, "-f", "%e %U %S %M"}, cmd.Args...)
	cmd.Path = gnuTime
	var messages strings.Builder
	cmd.Stdout = &messages
	cmd.Stderr = &messages
	if err := cmd.Run(); err != nil {
		return u, "", fmt.Errorf("%w\n%s", err, &messages)
	}
	text, err := os.ReadFile(figures)
	if err != nil {
		return u, "", err
	}
	var user, system, kib float64
	_, err = fmt.Sscan(string(text), &u.wall, &user, &system, &kib)
	u.events = events
	u.cpu = user + system
	u.peak = kib / 1024
	return u, messages.String(), err
}
