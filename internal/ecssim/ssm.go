package ecssim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// parameter is an SSM parameter, with each value that it has had.
type parameter struct {
	kind   string
	values []string
}

// PutParameter gives an SSM parameter of the type String a new version.
func (s *Sim) PutParameter(name, value string) { s.putParameter(name, "String", value) }

// PutSecureParameter does so for a SecureString.
func (s *Sim) PutSecureParameter(name, value string) { s.putParameter(name, "SecureString", value) }

func (s *Sim) putParameter(name, kind, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parameters[name] = parameter{kind, append(s.parameters[name].values, value)}
}

// DeleteParameter deletes every version of an SSM parameter.
func (s *Sim) DeleteParameter(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.parameters, name)
}

type getParametersInput struct{ Names []string }

// getParameters takes names and ARNs, each with or without a version. It decrypts nothing.
func (s *Sim) getParameters(_ *Call, in getParametersInput) (any, error) {
	if len(in.Names) == 0 || len(in.Names) > 10 {
		return nil, refuse("ValidationException", "Value at 'names' failed to satisfy constraint: Member must have length from 1 to 10")
	}
	prefix := "arn:aws:ssm:" + s.opts.Region + ":" + s.opts.Account + ":parameter"
	found, invalid := map[string]object{}, []string{}
	for _, asked := range in.Names {
		name, selector, hasSelector := strings.Cut(strings.TrimPrefix(asked, prefix), ":")
		p := s.parameters[name]
		version := len(p.values)
		if hasSelector {
			version, _ = strconv.Atoi(selector)
		}
		if version < 1 || version > len(p.values) {
			invalid = append(invalid, asked)
			continue
		}
		out := object{"Name": name, "ARN": prefix + "/" + strings.TrimPrefix(name, "/"), "Type": p.kind, "Version": version, "Value": p.values[version-1]}
		if hasSelector {
			out["Selector"] = ":" + selector
		}
		if p.kind == "SecureString" {
			out["Value"] = "AQICAHciphertext"
		}
		found[asked] = out
	}
	parameters := []object{}
	for _, asked := range slices.Sorted(maps.Keys(found)) {
		parameters = append(parameters, found[asked])
	}
	return object{"Parameters": parameters, "InvalidParameters": invalid}, nil
}
