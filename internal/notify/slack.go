package notify

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

const (
	// A burst ends after burstQuiet with no event, or burstLength after its first.
	burstQuiet, burstLength = 10 * time.Second, 2 * time.Minute
	// Slack splits a text at about 4,000 characters. These limits are in bytes.
	textLimit, lineLimit = 3500, 300
	// listed is how many services are named under one heading.
	listed = 5
)

var headings = map[config.EventType]string{
	config.RolloutStarted: "Rollout started", config.RolloutSucceeded: "Rolled out", config.RolloutFailed: "Rollout failed",
	config.Edited: "Edited outside git", config.Contested: "Contested", config.Halted: "Held by a halt", config.Invalid: "Invalid spec",
}

// slack gets one message for a burst of events.
type slack struct {
	poster  *poster
	address string
}

type slackMessage struct {
	Text string `json:"text"`
	// These are off, so that a commit's subject or a reason stays text.
	Markdown    bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
}

func (s slack) send(ctx context.Context, queue <-chan event) {
	for first := range queue {
		post(ctx, s.poster, s.address, slackMessage{Text: digest(burst(first, queue))}, func(http.Header, []byte) {})
	}
}

func burst(first event, queue <-chan event) []event {
	events, end := []event{first}, time.After(burstLength)
	for {
		select {
		case e, open := <-queue:
			if !open {
				return events
			}
			events = append(events, e)
		case <-time.After(burstQuiet):
			return events
		case <-end:
			return events
		}
	}
}

// digest has a paragraph for each type of event and commit, failures first.
func digest(events []event) string {
	type topic struct {
		kind           config.EventType
		commit, author string
	}
	var failures, others []topic
	byTopic := map[topic][]event{}
	for _, e := range events {
		t := topic{e.Type, e.Commit, e.Author}
		switch {
		case byTopic[t] != nil:
		case e.Type == config.RolloutFailed:
			failures = append(failures, t)
		default:
			others = append(others, t)
		}
		byTopic[t] = append(byTopic[t], e)
	}
	var text strings.Builder
	left := len(events)
	for _, t := range append(failures, others...) {
		next := paragraph(byTopic[t])
		if text.Len()+len(next) > textLimit {
			fmt.Fprintf(&text, "And %s more.", report.Count(left, "event"))
			break
		}
		text.WriteString(next + "\n")
		left -= len(byTopic[t])
	}
	return strings.TrimSpace(text.String())
}

func paragraph(events []event) string {
	first := events[0]
	heading := headings[first.Type]
	if first.key.Name != "" {
		var names []string
		for _, e := range events {
			names = append(names, report.Name(e.key))
		}
		heading += ": " + report.CountNames(names)
	}
	if first.Type != config.Edited {
		heading += fmt.Sprintf(", at %.8s", first.Commit)
	}
	if first.Author != "" {
		heading += ", by " + first.Author
	}
	if first.subject != "" {
		heading += " (" + first.subject + ")"
	}
	text := line(heading)
	for _, e := range events[:min(len(events), listed)] {
		name := report.Name(e.key) + ": "
		if e.key.Name == "" {
			name = ""
		}
		text += line("• " + name + e.Reason)
	}
	if len(events) > listed {
		text += line(fmt.Sprintf("• and %d more", len(events)-listed))
	}
	return text
}

// escaper keeps Slack from finding a mention such as <!channel>, or a link, in text.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// line returns text as one escaped line, cut to the limit.
func line(text string) string {
	if text = escaper.Replace(report.Clean(text)); len(text) > lineLimit {
		text = strings.ToValidUTF8(text[:lineLimit], "") + "…"
	}
	return text + "\n"
}
