package source

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// textOrFile returns a setting that is given as text or as a file, or "" if it
// is given as neither. Errors name the config key and not the path, in case
// the secret itself was put where its path belongs.
func textOrFile(text, file, key string) (string, error) {
	if text = strings.TrimSpace(text); text != "" || file == "" {
		return text, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w; set it to the path of a readable file", key, reason(err))
	}
	if text = strings.TrimSpace(string(data)); text == "" {
		return "", fmt.Errorf("the file at %s is empty; fill it or remove the setting", key)
	}
	return text, nil
}

// A redactor keeps secrets out of messages that quote a server.
type redactor struct{ secrets []string }

func (r *redactor) add(secret string) {
	if secret == "" {
		return
	}
	quoted := strconv.Quote(secret)
	r.secrets = append(r.secrets, secret, url.QueryEscape(secret), url.PathEscape(secret), quoted[1:len(quoted)-1])
}

// addName adds a user name that is long enough to be a token. Hiding one like
// "git" would only garble the message.
func (r *redactor) addName(name string) {
	const shortestToken = 12
	if len(name) >= shortestToken {
		r.add(name)
	}
}

// line returns text as one printable line of bounded length, without secrets.
func (r *redactor) line(text string) string {
	// Longest first, since one secret may contain another.
	slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	words := strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) })
	line := []rune(strings.Join(words, " "))
	// The remedy is at the end, so the middle goes.
	const keep = 250
	if len(line) > 2*keep {
		return string(line[:keep]) + " ... " + string(line[len(line)-keep:])
	}
	return string(line)
}
