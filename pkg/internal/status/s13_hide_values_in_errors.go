package status

import (
	"cmp"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// HideValues returns err with a path in place of each value of the definitions
// that may be secret, since ECS can quote a request when it refuses it. The
// result wraps err, so only its own text is fit to show.
//
//	value    message                     result
//	hunter2  bad value hunter2           bad value <containers.web.environment.A>
//	on       bad value 'on'              bad value '<containers.web.environment.A>'
//	on       it depends on nothing       unchanged: a short word, not quoted
//	web      container 'web' is invalid  unchanged: also the container's name
func HideValues(err error, definitions ...taskdef.Definition) error {
	var roots []*tree.Node
	for _, d := range definitions {
		roots = append(roots, tree.Unpack(tree.Packed(d), tree.Root))
	}
	return hideValuesOf(err, roots...)
}

// HideSettings is [HideValues] for a service's settings.
func HideSettings(err error, s taskdef.Settings) error {
	service := tree.Unpack(tree.Packed(s), tree.Service)
	service.Key = "service"
	return hideValuesOf(err, &tree.Node{Type: tree.ServiceRoot, Items: []*tree.Node{service}})
}

func hideValuesOf(err error, roots ...*tree.Node) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	m := message{text: text, public: make([]bool, len(text)), paths: make([]string, len(text))}
	for _, span := range publicARN.FindAllStringIndex(text, -1) {
		m.markPublic(span[0], span[1])
	}
	var values []privateValue
	for _, root := range roots {
		names, private := splitValues(root)
		for _, name := range names {
			for _, at := range m.find(name) {
				m.markPublic(at, at+len(name))
			}
		}
		values = append(values, private...)
	}
	slices.SortStableFunc(values, func(a, b privateValue) int { return cmp.Compare(len(b.text), len(a.text)) })
	for _, v := range values {
		m.hide(v)
	}
	return &rewordedError{m.String(), err}
}

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }

var (
	// publicARN leaves out the end of other ARNs, where ECS puts a secret's valueFrom.
	publicARN = regexp.MustCompile(`arn:[\w-]+:((ecs|iam|sts):[\w:/.@-]+|[\w-]+:[\w-]*:\d*:)`)
	// shortWord could well be in a message by chance.
	shortWord = regexp.MustCompile(`^([A-Za-z]{1,7}|[\d.]{1,5}|.{1,3})$`)
	plainWord = regexp.MustCompile(`^[A-Za-z]+$`)
	separator = regexp.MustCompile(`[\s=,;&"']+`)
)

// A privateValue is a value, or a part of one. Its name is its key in a map.
type privateValue struct{ path, name, text string }

// splitValues returns what under root may be shown, and what may not.
func splitValues(root *tree.Node) (public []string, private []privateValue) {
	inPrivate := map[*tree.Node]bool{}
	root.Walk(func(path tree.Path, n *tree.Node) {
		public = append(public, n.Key)
		add := func(text string) { private = append(private, privateValue{path.String(), n.Key, text}) }
		switch {
		case inPrivate[n], n.Type.Document, n.Key == "credentialsParameter":
			add(n.Text)
			for _, part := range separator.Split(n.Text, -1) {
				if part != n.Text && !shortWord.MatchString(part) && !plainWord.MatchString(part) {
					add(part)
				}
			}
		case n.Type.Private():
			var items []string
			for _, item := range n.Items {
				inPrivate[item], items = true, append(items, item.Text)
			}
			if n.Type.Kind == tree.List {
				add(strings.Join(items, " "))
				add(strings.Join(items, ", "))
			}
		default:
			public = append(public, n.Text)
		}
	})
	return public, private
}

// spellings returns the ways in which a message may have text.
func spellings(text string) []string {
	asJSON, _ := json.Marshal(text) // a string always can be
	list := []string{text, html.EscapeString(text), url.QueryEscape(text), url.PathEscape(text)}
	for _, quoted := range []string{string(asJSON), strconv.Quote(text), strconv.QuoteToASCII(text)} {
		quoted = quoted[1 : len(quoted)-1]
		list = append(list, quoted, strings.ReplaceAll(quoted, "/", `\/`), strings.ReplaceAll(quoted, "'", `\'`))
	}
	for _, spelling := range list {
		list = append(list, strings.Join(strings.Fields(spelling), " "))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// A message is an error's text, with what is known about each of its bytes.
type message struct {
	text   string
	public []bool
	paths  []string // of the value that the byte is part of
}

func (m message) markPublic(start, end int) {
	for i := start; i < end; i++ {
		m.public[i] = true
	}
}

// find returns where text starts, other than in the middle of a word.
func (m message) find(text string) (starts []int) {
	for at := 0; strings.TrimSpace(text) != ""; at++ {
		i := strings.Index(m.text[at:], text)
		if i < 0 {
			break
		}
		if at += i; !m.inWord(at) && !m.inWord(at+len(text)) {
			starts = append(starts, at)
		}
	}
	return starts
}

var wordMiddle = regexp.MustCompile(`^[A-Za-z\d]{2}$`)

func (m message) inWord(at int) bool {
	return at > 0 && at < len(m.text) && wordMiddle.MatchString(m.text[at-1:at+1])
}

var (
	quoteBefore   = regexp.MustCompile("[\"'`\\[(=]$")
	colonBefore   = regexp.MustCompile(`(: ?|, )$`)
	endOfSentence = regexp.MustCompile(`^($|[.,;)\]}])`)
)

// quotes reports whether punctuation sets a part of the message apart.
func (m message) quotes(start, end int) bool {
	before := m.text[max(start-2, 0):start]
	return quoteBefore.MatchString(before) || colonBefore.MatchString(before) && endOfSentence.MatchString(m.text[end:])
}

func (m message) hide(v privateValue) {
	byChance := shortWord.MatchString(strings.TrimSpace(v.text)) && m.find(v.name) == nil
	for _, spelling := range spellings(v.text) {
		for _, start := range m.find(spelling) {
			if end := start + len(spelling); !byChance || m.quotes(start, end) {
				m.replace(start, end, v.path)
			}
		}
		// A long value may be cut short.
		const least = 8
		if start := strings.Index(m.text, spelling[:min(least, len(spelling))]); start >= 0 {
			cut, _, found := strings.Cut(m.text[start:], "...")
			if found && len(cut) >= least && strings.HasPrefix(spelling, cut) {
				m.replace(start, start+len(cut), v.path)
			}
		}
	}
}

func (m message) replace(start, end int, path string) {
	if slices.Contains(m.public[start:end], false) {
		for i := start; i < end; i++ {
			m.paths[i] = cmp.Or(m.paths[i], path)
		}
	}
}

func (m message) String() string {
	var b strings.Builder
	for i, path := range m.paths {
		if path == "" {
			b.WriteByte(m.text[i])
		} else if i == 0 || path != m.paths[i-1] {
			b.WriteString("<" + path + ">")
		}
	}
	return b.String()
}
