package rules

import (
	"testing"

	"beckon/internal/core/section"
	"beckon/test/kit/testkit"
)

func TestWhatIsDueWithAMomentOrAfterItHasATimerOfItsOwn(t *testing.T) {
	const moment = 1000
	for due, want := range map[int64]int64{moment - 1: section.Never, moment: moment + 1, moment + 5: moment + 5} {
		s := state{op: &operator{catalog: &Catalog{}}, fresh: []freshReach{{run: &run{exposed: due}}}}
		s.cues.list = []cueState{{scene: "recap", next: moment}}
		testkit.Same(t, s.AfterMoment(), want)
	}
}
