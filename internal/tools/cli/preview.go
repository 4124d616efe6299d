package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beckon/internal/base/diag"
	"beckon/internal/model/config"
	"beckon/internal/model/profile"
	"beckon/internal/model/rulefile"
	"beckon/internal/send/delivery"
	"beckon/internal/send/message"
	"beckon/internal/send/sms"
)

const previewExamples = `  beckon preview cart-reminder --data rooms=2 --data value=200
  beckon preview cart-reminder@1 --data '{"rooms": 2}' --locale zh-CN --channel email --html mail.html
  beckon preview cart-reminder --user u42 --send-to me@example.com`

var sampleTime = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// preview is one use of the preview command.
type preview struct {
	data, profile         []string
	locale, channel, html string
	items                 int
	// These need a running server.
	userID, sendTo, provider string
	server                   *serverClient
}

func previewCommand(env Environment) *cobra.Command {
	cmd := &cobra.Command{
		Use: "preview MESSAGE[@VERSION]", Short: "Render a message on each of its channels, or send a test of it", Example: previewExamples,
	}
	files := projectFlags(cmd, env)
	var v preview
	cmd.Flags().StringArrayVar(&v.data, "data", nil, "variables, as a JSON object or as `name=value`; may be repeated")
	cmd.Flags().StringArrayVar(&v.profile, "profile", nil, "the user's profile, as a JSON object or as `name=value`; may be repeated")
	cmd.Flags().StringVar(&v.locale, "locale", "", "the user's `locale`, such as zh-CN")
	cmd.Flags().StringVar(&v.channel, "channel", "", "render only this `channel`")
	cmd.Flags().StringVar(&v.html, "html", "", "also write the html part to this `file`")
	cmd.Flags().IntVar(&v.items, "items", 3, "for a message with a digest, merge this `number` of sample items")
	cmd.Flags().StringVar(&v.userID, "user", "", "render with the profile that the server has for this `id`")
	cmd.Flags().StringVar(&v.sendTo, "send-to", "", "have the server send a test to this `address`: an email address, a phone number or a push token")
	cmd.Flags().StringVar(&v.provider, "provider", "", "send the test through the provider of this `name` (default the channel's first)")
	v.server = serverFlag(cmd)
	tenantFlag(cmd, v.server)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("name one message, as in: beckon preview cart-reminder --data rooms=2")
		}
		p, problems := inspect(*files)
		if problems.Err() != nil {
			return checkFailure(problems)
		}
		if len(problems) > 0 {
			cmd.PrintErrln(problems.Error())
		}
		m, err := p.Messages.Find(args[0])
		if err != nil {
			return err
		}
		at := slices.IndexFunc(p.Folder.Messages, func(doc rulefile.Message) bool { return doc.Name.Value == m.Name && doc.Version == m.Version })
		return v.run(cmd, m, p.Folder.Messages[at], p.Settings)
	}
	return cmd
}

// namedChannel lists the channel that --channel names, or else all the message's.
func (v preview) namedChannel(m *message.Message) ([]string, error) {
	if v.channel == "" {
		return m.Channels, nil
	}
	if !slices.Contains(m.Channels, v.channel) {
		return nil, fmt.Errorf("--channel: %s is not sent by %q%s", m.Name, v.channel, diag.Hint(v.channel, m.Channels))
	}
	return []string{v.channel}, nil
}

func (v preview) run(cmd *cobra.Command, m *message.Message, doc rulefile.Message, settings config.Config) error {
	channels, err := v.channels(m)
	if err != nil {
		return err
	}
	data, err := readPreviewData(v.data, doc)
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	notes, sampled := fillPreviewData(data, doc)
	stored, err := v.storedProfile(cmd.Context())
	if err != nil {
		return fmt.Errorf("--user: %w", err)
	}
	in, err := v.user(stored)
	if err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	in.Data, err = m.Bind(data, true)
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	if base := settings.Delivery.PublicURL; base != "" {
		in.Unsubscribe = base + delivery.UnsubscribePath + "SAMPLE"
		in.Everything = base + delivery.DigestPath + "SAMPLE"
	}
	switch {
	case v.items < 1:
		return errors.New("--items: a digest has at least 1 item")
	case m.Digest != nil:
		in.Items = slices.Repeat([]message.Item{{Message: m, Data: in.Data, Time: sampleTime}}, min(v.items, message.MostShown))
		in.Count = v.items
		notes = append(notes, "as a digest of "+countOf(v.items, "item"))
	case cmd.Flags().Changed("items"):
		return fmt.Errorf("--items: %s has no digest", m.Name)
	}
	lines := append([]string{fmt.Sprintf("%s@%d: %s, %s priority", m.Name, m.Version, m.Category, m.Priority)}, notes...)
	var refusals []error
	var html string
	var parts map[string]string
	for _, channel := range channels {
		in.Channel = channel
		out, err := m.Render(in, settings.Policy.Content)
		if err != nil {
			refusals = append(refusals, fmt.Errorf("failed: %w", err))
			continue
		}
		lines = append(lines, renderedLines(in.Channel, out)...)
		parts = out.Parts
		if html == "" {
			html = out.Parts["html"]
		}
	}
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n")); err != nil {
		return err
	}
	if refusals != nil && sampled {
		refusals = append(refusals, errors.New("if a sample value is the cause, give a real one with --data"))
	}
	if refusals != nil && m.Personal() && v.profile == nil {
		refusals = append(refusals, errors.New("if a field of the profile is missing, give it with --profile"))
	}
	if refusals != nil {
		return errors.Join(refusals...)
	}
	if v.html != "" {
		if err := writePreviewHTML(v.html, html); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
		cmd.PrintErrln("The html part is in", v.html)
	}
	if v.sendTo == "" {
		return nil
	}
	return v.sendTest(cmd, m, parts)
}

// user gives as much of the input as comes from the user's profile, with the flags over its keys.
func (v preview) user(object map[string]any) (message.Input, error) {
	given, err := readPreviewData(v.profile, rulefile.Message{})
	if err != nil {
		return message.Input{}, err
	}
	maps.Copy(object, given)
	if v.locale != "" {
		object["locale"] = v.locale
	}
	read, err := profile.Read(object)
	return message.Input{Locale: read.Locale, Zone: read.Zone, Profile: object}, err
}

func renderedLines(channel string, out message.Rendered) []string {
	lines := []string{"", fmt.Sprintf("%s (%s)", channel, out.Locale)}
	for _, part := range partsInOrder(out.Parts) {
		text := out.Parts[part]
		lines = append(lines, "  "+part+": "+strings.ReplaceAll(text, "\n", "\n    "))
		if channel == "sms" && (part == "body" || part == "text") {
			lines = append(lines, "  "+countOf(sms.Segments(text), "SMS segment"))
		}
	}
	for _, warning := range out.Warnings {
		lines = append(lines, "  warning: "+warning)
	}
	return lines
}

// partsInOrder lists a message's parts, its heading first.
func partsInOrder(parts map[string]string) []string {
	var headings, others []string
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		if part == "subject" || part == "title" {
			headings = append(headings, part)
		} else {
			others = append(others, part)
		}
	}
	return append(headings, others...)
}

func writePreviewHTML(path, html string) error {
	if html == "" {
		return errors.New("no channel that was rendered has an html part")
	}
	extension := strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && extension != ".html" && extension != ".htm" {
		return fmt.Errorf("it would overwrite %s; name an HTML file, such as mail.html", path)
	}
	// A file has no header to give its encoding, so a byte-order mark does.
	return os.WriteFile(path, []byte("\uFEFF"+html+"\n"), 0o666)
}
