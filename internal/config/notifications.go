package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
)

// The notifications are one setting, whose value is a list.
const (
	notificationsKey = "notifications"
	notificationsEnv = envPrefix + "NOTIFICATIONS"
)

// The kinds of notification.
const (
	Slack   = "slack"
	Webhook = "webhook"
	GitHub  = "github"
)

// An EventType is what a notification is about.
type EventType string

// The types of event.
const (
	RolloutStarted   EventType = "rollout.started"
	RolloutSucceeded EventType = "rollout.succeeded"
	RolloutFailed    EventType = "rollout.failed"
	Edited           EventType = "edited"
	Contested        EventType = "contested"
	Halted           EventType = "halted"
	Invalid          EventType = "invalid"
)

var (
	failureEvents = []EventType{RolloutFailed, Contested, Halted, Invalid}
	allEvents     = append([]EventType{RolloutStarted, RolloutSucceeded, Edited}, failureEvents...)
)

// A Notification says whom to tell, and of what.
type Notification struct {
	// Kind is Slack, Webhook or GitHub.
	Kind string
	// Fields are those under the kind. All that it requires are there.
	Fields   map[string]Field
	Selector Selector
	Events   []EventType
}

// A Field is a value, and where it was written. Only the daemon reads the variables
// that some of them name, so it needs the place for its errors.
type Field struct{ Value, Place string }

type notificationField struct {
	key      string
	required bool
	form     *regexp.Regexp
	remedy   string
}

func variableField(key string, required bool) notificationField {
	return notificationField{key, required, regexp.MustCompile(`^[A-Z_][A-Z\d_]*$`),
		"is not the name of a variable in upper case; put the value in one such as HOOK_URL, and write that name here"}
}

var notificationFields = map[string][]notificationField{
	Slack:   {variableField("urlEnv", true)},
	Webhook: {variableField("urlEnv", true), variableField("secretEnv", false)},
	GitHub: {
		{"repository", true, regexp.MustCompile(`^[\w-]+/[\w.-]+$`), "is not a repository; write it as OWNER/NAME"},
		variableField("tokenEnv", true),
		{"apiUrl", false, regexp.MustCompile(`^(https://[\w.-]+|http://(localhost|127\.0\.0\.1))(:\d+)?(/[\w./-]*)?$`),
			"is not an https:// URL without credentials; write it like https://github.example.com/api/v3"},
	},
}

// overrideNotifications lets the variable replace all of the file's notifications.
func (l *loader) overrideNotifications() {
	l.decode(notificationsEnv, []byte(l.getenv(notificationsEnv)), func(d *document, top *yaml.Node) { l.Notifications = d.notifications(top) })
}

func (d *document) notifications(list *yaml.Node) []Notification {
	if list.Kind != yaml.SequenceNode {
		d.fail(list, notificationsKey, "is not a list; write it like [{slack: {urlEnv: SLACK_URL}}]")
		return nil
	}
	var all []Notification
	for i, item := range list.Content {
		all = append(all, d.notification(item, fmt.Sprintf("%s[%d]", notificationsKey, i)))
	}
	return all
}

func (d *document) notification(item *yaml.Node, path string) Notification {
	n, faults := Notification{Events: failureEvents}, len(d.faults)
	var events *yaml.Node
	for key, value := range d.fields(item, path, []string{Slack, Webhook, GitHub, "selector", "events"}) {
		switch at := below(path, key); {
		case key == "events":
			events, n.Events = value, d.events(value, at)
		case key == "selector":
			n.Selector = d.selector(value, at)
		case n.Kind != "":
			d.fail(value, at, "this entry has "+n.Kind+` already; start another with "- "`)
		default:
			n.Kind, n.Fields = key, d.notificationFields(value, at, notificationFields[key])
		}
	}
	switch {
	case len(d.faults) > faults:
	case n.Kind == "":
		d.fail(item, path, "does not say whom to tell; add slack, webhook or github, with its fields")
	case n.Kind == GitHub && events != nil:
		d.fail(events, below(path, "events"), "GitHub gets a commit's status, and no events; remove this")
	}
	return n
}

func (d *document) selector(n *yaml.Node, path string) (selector Selector) {
	if d.scalar(n, path) {
		var err error
		if selector, err = ParseSelector(n.Value); err != nil {
			d.fail(n, path, err.Error())
		}
	}
	return selector
}

func (d *document) events(list *yaml.Node, path string) []EventType {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		d.fail(list, path, "is not a list of events; write it like [rollout.failed, halted]")
		return nil
	}
	var known []string
	for _, event := range allEvents {
		known = append(known, string(event))
	}
	var events []EventType
	for _, item := range list.Content {
		if events = append(events, EventType(item.Value)); !slices.Contains(known, item.Value) {
			d.fail(item, path, "unknown event; "+suggest.For(item.Value, known))
		}
	}
	return events
}

func (d *document) notificationFields(n *yaml.Node, path string, allowed []notificationField) map[string]Field {
	var keys []string
	for _, f := range allowed {
		keys = append(keys, f.key)
	}
	fields, faults := map[string]Field{}, len(d.faults)
	for key, value := range d.fields(n, path, keys) {
		switch f, at, text := allowed[slices.Index(keys, key)], below(path, key), strings.TrimSpace(value.Value); {
		case !d.scalar(value, at):
		case f.form.MatchString(text):
			fields[key] = Field{text, d.place(value.Line, value.Column, at)}
		default:
			d.fail(value, at, f.remedy)
		}
	}
	for _, f := range allowed {
		if _, given := fields[f.key]; f.required && !given && len(d.faults) == faults {
			d.fail(n, path, "has no "+f.key+"; add it")
		}
	}
	return fields
}
