package simulation

import (
	"context"
	"sync"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"beckon/internal/core/store"
	"beckon/internal/send/provider"
	"beckon/internal/server/node"
	"beckon/sinks"
)

// process is one life of the node.
type process struct {
	gates
	w       *world
	node    *node.Node
	disk    *disk
	storage storage

	stop    context.CancelFunc
	clients context.Context
	hangUp  context.CancelFunc
	running sync.WaitGroup

	// sick says that its reads have been made to fail.
	started, stopping, sick bool

	dying sync.Once
	left  *disk
	ended time.Time
}

// die ends the process for the world, which goes on with the disk that is left.
func (p *process) die(left *disk) {
	p.dying.Do(func() {
		p.left, p.ended = left, p.w.clock.now()
		close(p.dead)
	})
}

// boot starts processes until one lives.
func (w *world) boot() {
	for w.start(); w.process.isDead(); w.start() {
		w.bury()
	}
}

func (w *world) reboot() { w.bury(); w.boot() }

func (w *world) start() {
	p := &process{w: w, disk: w.disk, gates: gates{bell: make(chan struct{}, 1), dead: make(chan struct{})}}
	p.clients, p.hangUp = context.WithCancel(context.Background())
	w.process, p.storage.p, w.inForce = p, p, 1<<w.edition
	if w.log("start"); w.clock.now().Before(w.clock.highest) {
		w.count("start behind the clock")
	}
	if w.mischief(8) {
		p.storage.plan("power cut while opening", pick(w.dice, 45, 120))
	}
	options := node.Options{
		Project: w.editions[w.edition], Data: dataFolder, Now: w.clock.now, Workers: 1,
		Store:     store.Options{FS: errorfs.Wrap(w.disk.MemFS, errorfs.InjectorFunc(p.storage.inject)), Fatal: p.storage.fatal},
		Intercept: p.storage.intercept, Lookups: lookups{p}, Sinks: map[string]sinks.Sink{},
		Providers: map[string]provider.Provider{"first": gateway{p, "first"}, "second": gateway{p, "second"}, "chat": gateway{p, "chat"}},
	}
	if w.broker != nil {
		options.DialSources = w.broker.dial
	}
	for _, s := range w.sinks {
		options.Sinks[s.name], s.last = connection{s, p}, nil
	}
	var err error
	if p.node, err = node.Open(options); err != nil && !p.isDead() {
		w.fail("the data folder does not open: %v", err)
		w.disk, p.disk = newDisk(), newDisk() // so that the run can end
	}
	if err != nil {
		p.die(p.disk.whole())
	}
	if !p.isDead() {
		p.run()
	}
}

func (p *process) run() {
	p.node.Loop().Yield = func(turn bool) {
		if turn {
			p.await("turn", true)
		} else {
			p.await("letter from "+caller(), false)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	p.stop, p.started = stop, true
	p.running.Go(func() {
		err := p.node.Run(ctx)
		if p.await("exit", true) {
			p.exit(err)
		}
	})
	synctest.Wait()
}

func (p *process) exit(err error) {
	switch {
	case err == nil && p.stopping:
		for _, s := range p.w.sinks {
			s.confirm()
		}
	case err != nil && p.sick:
		p.w.note("exit after a failed read")
	default:
		p.w.fail("the node ended without cause: %v", err)
	}
	p.die(nil)
}

// bury lets a dead process wind down, and moves on to the moment of the next start.
func (w *world) bury() {
	p := w.process
	if p.hangUp(); p.started {
		p.stop()
	}
	p.running.Wait()
	if w.clock.set(p.ended); p.left == nil && w.mischief(3) {
		p.storage.plan("power cut while closing", 20)
	}
	if p.node != nil {
		if err := p.node.Close(); err != nil && p.left == nil {
			w.fail("the node does not close: %v", err)
		}
	}
	synctest.Wait()
	if p.storage.finish(); p.left != nil {
		w.disk = p.left
	}
	w.clock.set(p.ended.Add(w.upTo(pick(w.dice, time.Second, time.Second, 20*time.Minute))))
}

// restart stops the node as a signal would.
func (w *world) restart() {
	p := w.process
	w.note("restart")
	p.stopping = true
	p.stop()
	if w.pass(time.Minute, nil); w.process == p {
		w.fail("the node does not stop")
		p.die(p.disk.whole())
		w.reboot()
	}
}

// request is a client's call. Answered is told if it succeeds, and the returned
// function says whether it has ended either way.
func (w *world) request(name string, do func(context.Context, *node.Node) error, answered func()) (ended func() bool) {
	p, over := w.process, false
	w.log("%s", name)
	p.running.Go(func() {
		err := do(p.clients, p.node)
		if !p.await("reply to "+name, true) {
			return
		}
		switch over = true; {
		case err == nil:
			w.log("done: %s", name)
			answered()
		case !p.sick && !p.stopping:
			w.fail("%s is refused: %v", name, err)
		}
	})
	synctest.Wait()
	return func() bool { return over }
}

// await makes a request and waits for its end. It reports whether it succeeded.
func (w *world) await(name string, do func(context.Context, *node.Node) error, answered func()) (ok bool) {
	p := w.process
	ended := w.request(name, do, func() { ok = true; answered() })
	if w.pass(time.Minute, ended); w.process == p && !ended() {
		w.fail("%s is never answered", name)
	}
	return ok
}
