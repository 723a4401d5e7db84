package report

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// These read a name in lower case, with "_" between its words.
var (
	secretName = regexp.MustCompile(`passw|passphrase|secret|token|credential|authoriz|connection_?str|` +
		`(^|_)(pw|psk|pat|pin|creds?|salt|pepper|cookie|jwt|hmac|bearer|signature|webhook)(_|$)|` +
		`(keys?|pass|pwd|dsn|auth)\d*(_|$)`)
	// locationName holds where a secret is, and amountName something about one.
	locationName = regexp.MustCompile(`_(file|path|dir)$`)
	amountName   = regexp.MustCompile(`(^|_)(ttl|timeout|expiry|expiration|lifetime|length|size|port|seconds|minutes|days|ms|max|min)(_|$)`)
	// identifierName holds something that is generated, and public.
	identifierName = regexp.MustCompile(`(^|_)(id|name|group|stream|prefix|bucket|table|image|tag|version|sha\d*|commit|revision|digest|checksum)$`)

	wordBreak = regexp.MustCompile(`([a-z\d])([A-Z])|[^A-Za-z\d]+`)
)

var (
	arn    = regexp.MustCompile(`arn:aws[a-z-]*:[a-z\d-]+:[a-z\d-]*:\d*:[\w/:.+=@*-]+`)
	amount = regexp.MustCompile(`^\d{1,9}[a-z]{0,2}$`)
	// reference is a value that the shell or the daemon will fill in.
	reference = regexp.MustCompile(`^\$(\{\w+\}|[A-Z_][A-Z\d_]*|\(.*)$`)

	credential = regexp.MustCompile(strings.Join([]string{
		`://[^\s/:@]*:\S+@`,                                         // a URL with a password
		`\w:\S+@(tcp|unix)\(`,                                       // a MySQL DSN
		`\b(AKIA|ASIA)[A-Z\d]{16}\b`,                                // an AWS access key
		`\beyJ[\w-]{5,}\.[\w-]{5,}\.`,                               // a JWT
		`-----BEGIN [A-Z\d ]+-----`,                                 // PEM
		`\b(?i:bearer) +[\w+/.~=-]{8,}|\bBasic +[\w+/]{4,}[A-Z\d=]`, // an HTTP authorization
		`\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|[sr]k_(live|test)_|whsec_|sk-|npm_|pypi-|hf_|hv[sb]\.|SG\.|AIza|ya29\.|dckr_pat_|shpat_)[\w.-]{12,}`,
		`hooks\.slack\.com/|/api/webhooks/|[?&]sig=`,
		// Flags too short to have a telling name.
		`\b(curl|wget)\b.* (-u ?|--user[ =])\S+:[^\s$]`,
		`\b(mysql|mariadb)\w*\b.* -p["']?[^\s$"']`,
		`\b(redis|valkey)-cli\b.* -a ["']?[^\s$"']`,
		`\b(mongo|mongosh|sshpass|login)\b.* -p ["']?[^\s$"']`,
	}, "|"))
	// setting finds the name in `name=`, `name: `, `"name":` and `--name `.
	setting = regexp.MustCompile(`[A-Za-z][\w.-]*\\?["']? *[=:]|(?:^|\s)--?[A-Za-z][\w.-]*[=:]?`)
	// settingValue finds the value that follows it.
	settingValue = regexp.MustCompile(`^[\s\\"']*(.?[^\s\\"',;&]{0,100})`)

	// public matches digests, UUIDs, git SHAs and AWS's resource ids.
	public = regexp.MustCompile(`sha(256|512):[\da-f]+|\b([\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}|[\da-f]{40}|[\da-f]{7,17})\b`)
	run    = regexp.MustCompile(`[\w+/-]{20,}`)
)

// LooksSecret reports whether a variable's name or the shape of its value
// suggests a secret. It errs towards yes, but image references, ARNs and git
// SHAs are not secret by their shape.
func LooksSecret(name, value string) bool {
	name = words(name)
	if secretByName(name, value) {
		return true
	}
	// A command comes as a JSON array, and reads more simply as a line.
	var args []string
	if strings.HasPrefix(value, "[") && json.Unmarshal([]byte(value), &args) == nil {
		value = strings.Join(args, " ")
	}
	value = arn.ReplaceAllString(value, "arn:")
	return credential.MatchString(value) || hasSecretSetting(value) ||
		!identifierName.MatchString(name) && slices.ContainsFunc(run.FindAllString(public.ReplaceAllString(value, " "), -1), looksRandom)
}

var (
	parameterARNStart = regexp.MustCompile(`^arn:[^:]*:ssm:[^:]*:[^:]*:parameter/`)
	parameterPath     = regexp.MustCompile(`^/?[\w.-]+(/[\w.-]+)+(:[\w.-]+)?$`)
)

// mayBeTheSecret reports whether what should say where a secret is may be the
// secret itself. Normalizing makes a parameter's ARN of any text, so only the
// name in one counts, and a name with no folder could as well be a password.
func mayBeTheSecret(source string) bool {
	name := parameterARNStart.ReplaceAllString(source, "")
	if name == arn.FindString(source) {
		return false
	}
	return !parameterPath.MatchString(name) || looksRandom(name)
}

// words turns "dbPassword" and "DB-PASSWORD" into "db_password".
func words(name string) string { return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2")) }

func secretByName(name, value string) bool {
	switch {
	case !secretName.MatchString(name), value == "", value == "arn:", value == arn.FindString(value):
		return false
	case strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return false
	case locationName.MatchString(name) && strings.HasPrefix(value, "/"):
		return false
	default:
		return !amountName.MatchString(name) || !amount.MatchString(value)
	}
}

// hasSecretSetting looks inside a command, a query, a connection string or JSON.
func hasSecretSetting(text string) bool {
	for _, match := range setting.FindAllStringIndex(text, -1) {
		before, found, after := text[:match[0]], text[match[0]:match[1]], text[match[1]:]
		name := strings.Trim(words(found), "_")
		// "http://auth:8080", "example/token:1.4" and "--auth --port" set nothing.
		if !secretName.MatchString(name) || strings.HasSuffix(before, "/") && strings.HasSuffix(found, ":") || strings.HasPrefix(after, " --") {
			continue
		}
		if value := settingValue.FindStringSubmatch(after)[1]; secretByName(name, value) && !reference.MatchString(value) {
			return true
		}
	}
	return false
}

// looksRandom tells a generated string from words by how often it switches
// between digits, lower case and upper case: at nearly every second character,
// where "AbstractProxyFactoryBean" does at every eighth.
func looksRandom(text string) bool {
	// An AWS secret key is known by its length, whatever luck its letters had.
	if len(text) == 40 && !strings.ContainsAny(text, "_-") && text != strings.ToLower(text) && strings.ContainsAny(text, "0123456789") {
		return true
	}
	switches, previous := 0, ' '
	for _, r := range text {
		if unicode.IsLower(previous) && unicode.IsUpper(r) ||
			unicode.IsLetter(previous) && unicode.IsDigit(r) ||
			unicode.IsDigit(previous) && unicode.IsLetter(r) {
			switches++
		}
		previous = r
	}
	return switches*9 >= len(text)*2
}
