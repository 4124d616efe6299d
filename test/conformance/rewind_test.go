package conformance

import (
	"fmt"
	"testing"
	"time"

	"beckon/internal/core/counts"
	"beckon/internal/model/profile"
	"beckon/test/kit/kafkatest"
	"beckon/test/kit/testkit"
)

// undated is an event that takes its arrival as its time.
func undated(user, kind string) string { return fmt.Sprintf(`{"user":%q,"type":%q}`, user, kind) }

// inEachRecovery sets the time right under a node that runs, and under one that has stopped.
func inEachRecovery(t *testing.T, test func(t *testing.T, setRight func(r *rig, wall time.Duration))) {
	t.Run("running", func(t *testing.T) { test(t, (*rig).at) })
	t.Run("stopped", func(t *testing.T) {
		test(t, func(r *rig, wall time.Duration) {
			r.cutPower()
			r.set(wall)
			r.start()
			r.at(wall)
			r.cutPower()
			r.start()
		})
	})
}

func TestClockRecoversFromAJumpAndDecidesNoWaitEarly(t *testing.T) {
	inEachRecovery(t, func(t *testing.T, setRight func(*rig, time.Duration)) {
		const jump = 400 * day
		r := started(t, "", unpaid)
		r.at(minute)
		r.send(jump, undated("ann", "order"))
		r.at(jump + minute)
		r.send(jump+minute, undated("bob", "order"), undated("cat", "order")) // these are still held
		setRight(r, 5*minute)
		r.send(6*minute, r.did("ann", "pay", 6*minute), r.did("bob", "pay", 6*minute), r.did("dan", "order", 6*minute))
		r.at(35*minute + second)
		r.want()
		if clock := r.Status().Clock; clock != r.origin.Add(35*minute).UnixMilli() {
			t.Errorf("the clock shows %v", time.UnixMilli(clock).Sub(r.origin))
		}
		r.at(hour)
		r.want("cat remind 35m0s", "dan remind 36m0s")
		r.wantCount(counts.Events, "", counts.Late, 0)
		r.wantCount(counts.Runs, "", "", 0)
	})
}

// inEachShortStepBack sets the time back by less than the clock follows: under a node
// that goes on, and under one that then loses its power and starts again at once.
func inEachShortStepBack(t *testing.T, test func(t *testing.T, stepBack func(r *rig, wall time.Duration))) {
	t.Run("running", func(t *testing.T) { test(t, (*rig).at) })
	t.Run("restarted", func(t *testing.T) {
		test(t, func(r *rig, wall time.Duration) {
			r.cutPower()
			r.set(wall)
			r.start()
		})
	})
}

func TestAPaymentAfterAShortStepBackStillFollowsItsOrder(t *testing.T) {
	inEachShortStepBack(t, func(t *testing.T, stepBack func(*rig, time.Duration)) {
		r := started(t, "", unpaid)
		r.send(minute, undated("ann", "order"), undated("bob", "order"))
		stepBack(r, 30*second)
		r.send(30*second, undated("ann", "pay"))
		r.at(hour)
		r.want("bob remind 31m0s")
	})
}

func TestAProfileChangeAfterAShortStepBackIsKept(t *testing.T) {
	inEachShortStepBack(t, func(t *testing.T, stepBack func(*rig, time.Duration)) {
		r := started(t, "", unpaid)
		identify := func(plan string) {
			_, err := r.MergeProfile(r.ctx, "ann", profile.Update{Traits: map[string]any{"plan": plan}})
			testkit.Must(t, err)
		}
		r.set(minute)
		identify("trial")
		stepBack(r, 30*second)
		identify("paid")
		got, err := r.Profile(r.ctx, "ann")
		testkit.Must(t, err)
		testkit.Same(t, got, `{"plan":"paid"}`)
	})
}

func TestEventThatOnlySeemedLateIsDecidedOnTime(t *testing.T) {
	r := started(t, "", unpaid)
	r.send(10*hour, r.did("ann", "order", minute))
	r.at(10*hour + minute)
	r.at(2 * minute)
	r.at(31 * minute)
	r.want()
	r.at(33 * minute)
	r.want("ann remind 31m0s")
}

func TestHistoryAndCooldownsComeBackWithTheClock(t *testing.T) {
	inEachRecovery(t, func(t *testing.T, setRight func(*rig, time.Duration)) {
		r := started(t, "", counter+"cooldown: 10m\nwarmup: ignore")
		r.send(10*hour, undated("ann", "view"))
		r.at(10*hour + minute)
		setRight(r, minute)
		r.send(5*minute, undated("ann", "view"))
		r.send(11*minute, undated("ann", "view"))
		r.at(12 * minute)
		r.want(`ann seen 10h0m0s {"views":1}`, `ann seen 11m0s {"views":3}`)
	})
}

func TestHistoryThatAJumpExpiredIsNotTakenForAbsence(t *testing.T) {
	r := started(t, "", `{scene: idle, on: view, when: 'count(timeWindow("order", "1h")) == 0', then: [{reach: nudge}]}`)
	r.at(0)
	r.send(2*hour, r.did("ann", "order", 2*hour))
	r.at(400 * day)
	r.send(2*hour+minute, r.did("ann", "view", 2*hour+minute))
	r.send(4*hour, r.did("ann", "view", 4*hour))
	r.at(5 * hour)
	r.want("ann nudge 4h0m0s")
}

func TestATimeThatCannotBeTrueIsNotFollowed(t *testing.T) {
	r := started(t, "", unpaid)
	r.send(0, r.did("ann", "order", 0))
	r.at(minute)
	r.halt()
	r.set(-20 * 365 * day)
	r.start()
	r.at(-20 * 365 * day)
	r.at(hour)
	r.want("ann remind 30m0s")
}

func TestKafkaProgressByAWrongTimeIsForgotten(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Fake(t)
	k := newKafkaRig(t, cluster.ListenAddrs(), "", "")
	k.readTo(10 * hour)
	k.readTo(minute)
	k.produce(k.record(k.orders, minute, k.did("ann", "order", minute)))
	k.readTo(2 * minute)
	k.wantCount(counts.Runs, "", "", 1)
	cluster.Close()
	k.set(2*minute + ms)
	eventually(t, "the source was named", func() bool { return k.Status().Blocker == "shop" })
	k.at(hour)
	k.want()
}
