package ecssim

import (
	"fmt"
	"html"
	"net/http"
	"time"
)

// session is a role that a caller has assumed.
type session struct {
	role, principal string
}

func isSTS(operation string) bool { return namespaces[operation] == "sts" }

// usesQueryProtocol reports whether a request is a form, and its reply XML.
func usesQueryProtocol(operation string) bool {
	return isSTS(operation) || namespaces[operation] == "iam"
}

// principal is the ARN under which a caller appears.
func (s *Sim) principal(caller string) string {
	if assumed, ok := s.sessions[caller]; ok {
		return assumed.principal
	}
	return "arn:aws:iam::" + s.opts.Account + ":user/" + caller
}

func (s *Sim) assumeRole(c *Call) (any, error) {
	if !rolePattern.MatchString(c.Role) {
		return nil, refuse("ValidationError", "%s is invalid", c.Role)
	}
	key := fmt.Sprintf("ASIASIM%013d", len(s.sessions)+1)
	principal := "arn:aws:sts::" + s.opts.Account + ":assumed-role/" + lastPart(c.Role) + "/" + c.Caller
	s.sessions[key] = session{c.Role, principal}
	credentials := element("AccessKeyId", key) + element("SecretAccessKey", "simulated") +
		element("SessionToken", "simulated") + element("Expiration", s.opts.onWire(c.Time).Add(time.Hour).UTC().Format(time.RFC3339))
	user := element("Arn", principal) + element("AssumedRoleId", key)
	return "<Credentials>" + credentials + "</Credentials><AssumedRoleUser>" + user + "</AssumedRoleUser>", nil
}

func (s *Sim) getCallerIdentity(c *Call) (any, error) {
	return element("Arn", s.principal(c.Caller)) + element("UserId", c.Caller) + element("Account", s.opts.Account), nil
}

func element(name, content string) string {
	return "<" + name + ">" + html.EscapeString(content) + "</" + name + ">"
}

func queryReply(operation string, result any, err error) reply {
	if err != nil {
		e := asAPIError(err)
		body := "<ErrorResponse><Error>" + element("Code", e.Code) + element("Message", e.Message) + "</Error></ErrorResponse>"
		return reply{e.status(), "text/xml", []byte(body)}
	}
	const envelope = `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>`
	return reply{http.StatusOK, "text/xml", fmt.Appendf(nil, envelope, operation, result)}
}
