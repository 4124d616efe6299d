package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"beckon/internal/setup/project"
	"beckon/internal/tools/replay"
	"beckon/internal/tools/report"
)

const replayHelp = `Run the scenes over past events, in the events' own time.

Files are Parquet, or JSON Lines, JSON or CSV, gzipped or not, in any order of rows.
A folder is read at any depth, and a Segment archive as its calls were live. "-" or
no file reads standard input. Reach events go to standard output as JSON Lines,
and a funnel for each scene to standard error. No sink or provider is contacted.
With --report, --why, --json or a comparison, messages are put to the config's policy too.`

const replayExamples = `  beckon replay events.jsonl --report report.html --out reach.jsonl
  beckon replay log.csv.gz --map user=uid,type=action --why u42
  beckon replay events.jsonl --scene browsing --vary n=3,4,5 --out reach.jsonl
  beckon replay events.jsonl --against old-rules --out changes.jsonl
  beckon replay --topic views --from 2026-01-01 --until 2026-01-08`

// backtest is one use of the replay command.
type backtest struct {
	replay.Options
	report  string
	summary *presenter
	vary    variation
	against string
	// projects are those to replay: one, unless they are compared.
	projects []*project.Project
	// again says that the input has been read before, and its bad rows named.
	again bool
}

func replayCommand(env Environment) *cobra.Command {
	cmd := &cobra.Command{Use: "replay [FILE...]", Short: "Run the scenes over past events", Long: replayHelp, Example: replayExamples}
	files, input := projectFlags(cmd, env), inputFlags(cmd, env)
	var b backtest
	flags := cmd.Flags()
	flags.BoolVar(&b.Drain, "drain", false, "also decide the waits that are due after the last event")
	flags.BoolVar(&b.Strict, "strict", false, "fail, and emit nothing, if any row is skipped")
	flags.StringVar(&b.Profiles, "profiles", "", "take users' profiles from this CSV or JSON Lines `file`, which has a user column")
	flags.StringVar(&b.Out, "out", "", "write reach events to this `file`, not to standard output")
	flags.StringVar(&b.State, "state", "", "commit to this `folder`, and resume from it if interrupted")
	flags.StringVar(&b.report, "report", "", "write a report to this HTML `file`")
	flags.StringVar(&b.Why, "why", "", "tell every decision about this `user`")
	flags.StringSliceVar(&b.Scenes, "scene", nil, "replay only the scenes of these `names`")
	flags.Var(&b.vary, "vary", "compare a backtest for each value of a let, written as `name=3,4,5`")
	flags.StringVar(&b.against, "against", "", "write whom these rules gain, lose and reach at another time, compared with those in this `folder`")
	b.summary = jsonFlag(cmd, env)
	flags.Lookup("json").Usage = "print the summary as JSON, in place of the reach events"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := b.checkComparison(); err != nil {
			return err
		}
		b.Project, err = load(cmd, inputFiles(cmd, *files))
		if err != nil {
			return err
		}
		if len(b.Project.Folder.Scenes) == 0 {
			return fmt.Errorf("there are no scenes in %s: name their folder with --rules, or start one with beckon init", b.Project.RulesPath())
		}
		if err := b.chooseProjects(); err != nil {
			return err
		}
		b.Input, err = input(args, b.Project)
		if err != nil {
			return err
		}
		if b.Out == "-" {
			b.Out = ""
		}
		return b.run(cmd.Context(), env)
	}
	return profilable(cmd)
}

// outcome is what a use of the command has to show.
type outcome struct {
	// shown is the only backtest, or the first of a comparison.
	shown report.Measured
	// results are for --json.
	results    []report.Result
	comparison *report.Comparison
}

func (b *backtest) compares() bool { return b.vary.let != "" || b.against != "" }

func (b *backtest) run(ctx context.Context, env Environment) (err error) {
	if b.report != "" {
		created, checkErr := b.checkReportFile()
		defer func() {
			if err != nil && created {
				err = errors.Join(err, os.Remove(b.report))
			}
		}()
		if checkErr != nil {
			return checkErr
		}
	}
	b.Stdout = env.Stdout
	if b.summary.json {
		b.Stdout = io.Discard
	}
	var o outcome
	if b.compares() {
		o, err = b.compare(ctx, env)
	} else {
		o.shown, err = b.replay(ctx, env)
	}
	switch {
	case errors.Is(err, context.Canceled) && b.compares():
		return errors.New("interrupted")
	case errors.Is(err, context.Canceled) && b.State != "":
		return errors.New("interrupted; the same command will resume")
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted; with --state, a replay can be resumed")
	case err != nil:
		return err
	}
	return b.show(o, env)
}

// replay runs one backtest. Its reach events are measured only if something will show that.
func (b *backtest) replay(ctx context.Context, env Environment) (measured report.Measured, err error) {
	status := &statusLine{out: env.Stderr}
	stderr := status.around(env.Stderr)
	if isTerminal(env.Stderr) {
		b.Progress = status.progress
		if isTerminal(b.Stdout) {
			b.Stdout = status.around(b.Stdout)
		}
	}
	if b.report != "" || b.summary.json || b.compares() {
		b.Review = func(summary replay.Summary, events io.Reader) (err error) {
			if b.Progress != nil {
				b.Progress("adding up", 0, 0)
			}
			measured, err = b.result(summary).Measure(ctx, events)
			return err
		}
	}
	skips := &skipLog{out: stderr}
	if b.again {
		skips.out = io.Discard
	}
	story := &userStory{out: stderr, user: b.Why}
	b.Input.Skipped = skips.add
	b.Trace = story.tell

	summary, err := replay.Run(ctx, b.Options)
	story.flush()
	status.clear()
	skips.flush()
	if err == nil && b.Why != "" {
		story.end(summary)
	}
	measured.Backtest = b.result(summary)
	return measured, err
}

func (b *backtest) show(o outcome, env Environment) error {
	if b.report != "" {
		if err := b.writeReport(o); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
	}
	if b.summary.json {
		if o.comparison == nil {
			o.results = []report.Result{o.shown.Result()}
		}
		return present(b.summary, nil, o.results...)
	}
	text := o.shown.Text()
	if o.comparison != nil {
		text = o.comparison.Text(o.shown.Backtest)
	}
	if b.report != "" {
		text += "\nThe report is in " + b.report
	}
	_, err := fmt.Fprintln(env.Stderr, text)
	return err
}

func (b *backtest) result(summary replay.Summary) report.Backtest {
	result := report.Backtest{Summary: summary, Zone: b.Project.Settings.Timezone, Policy: b.Project.Settings.Policy}
	for _, name := range b.Input.Names {
		if name == "-" {
			name = "standard input"
		}
		result.Inputs = append(result.Inputs, filepath.Base(name))
	}
	if b.Input.Kafka != nil {
		result.Inputs = append(result.Inputs, b.Input.Kafka.Topics...)
	}
	return result
}

// checkReportFile finds out now, not after a long replay, whether the report can be
// written. An earlier report stays as it is until the new one is ready.
func (b *backtest) checkReportFile() (created bool, err error) {
	_, err = os.Lstat(b.report)
	absent := err != nil
	file, err := os.OpenFile(b.report, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return false, fmt.Errorf("--report: %w", err)
	}
	own, err := file.Stat()
	if err = errors.Join(err, file.Close()); err != nil {
		return absent, fmt.Errorf("--report: %w", err)
	}
	// "--report events.csv more.csv" is an easy mistake, and would destroy a log.
	dataExtensions := []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".gz", ".parquet", ".yaml"}
	if !absent && slices.Contains(dataExtensions, filepath.Ext(b.report)) {
		return false, fmt.Errorf("--report would overwrite %s; name an HTML file, such as report.html", b.report)
	}
	for _, name := range append([]string{b.Out, b.Profiles}, b.Input.Files...) {
		if other, err := os.Stat(name); err == nil && own.Mode().IsRegular() && os.SameFile(own, other) {
			return absent, fmt.Errorf("--report would overwrite %s; give the report a file of its own", name)
		}
	}
	return absent, nil
}

func (b *backtest) writeReport(o outcome) error {
	var page bytes.Buffer
	if err := o.shown.WriteHTML(&page, o.comparison); err != nil {
		return err
	}
	return os.WriteFile(b.report, page.Bytes(), 0o666)
}
