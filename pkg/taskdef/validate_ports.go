package taskdef

import (
	"cmp"
	"regexp"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/checks"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

var portNamePattern = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,63}$`)

func (v *validator) checkPorts(path string, c *tree.Node) {
	mode := v.task.Str("networkMode")
	for _, port := range c.All("portMappings") {
		at := path + ".portMappings." + port.Key
		switch host := port.Int("hostPort"); {
		case port.Get("containerPort") == nil && port.Get("containerPortRange") == nil:
			v.refuse(checks.RequiredField, at, "names no port; set containerPort or containerPortRange")
		case mode == "none":
			v.warn(checks.NetworkMode, at, "network mode none has no ports; remove it")
		case (mode == "awsvpc" || mode == "host") && host != 0 && host != port.Int("containerPort"):
			v.warn(checks.NetworkMode, at+".hostPort", "in network mode %s it must equal containerPort; leave it out", mode)
		}
		v.checkRange(at, port, "containerPort", 0, 65535)
		v.checkRange(at, port, "hostPort", 0, 65535)
		if name := port.Get("name"); name != nil && !portNamePattern.MatchString(name.Text) {
			v.warn(checks.NameFormat, at+".name", "%q is not a port name that ECS allows; use up to 64 lower-case letters, digits, - and _", name.Text)
		}
	}
}

// checkHostPorts finds two containers that would listen on one port of the host or the task.
func (v *validator) checkHostPorts() {
	type hostPort struct {
		number int
		udp    bool
	}
	mode, takenBy := v.task.Str("networkMode"), map[hostPort]string{}
	for _, c := range v.root.All("containers") {
		for _, mapping := range c.All("portMappings") {
			port := hostPort{mapping.Int("hostPort"), mapping.Str("protocol") == "udp"}
			if mode == "awsvpc" || mode == "host" {
				port.number = cmp.Or(port.number, mapping.Int("containerPort"))
			}
			if other, taken := takenBy[port]; taken && other != c.Key && port.number != 0 {
				v.warn(checks.HostPort, "containers."+c.Key+".portMappings."+mapping.Key, "the container %q has host port %d too; move one of the two", other, port.number)
			}
			takenBy[port] = c.Key
		}
	}
}
