package tree

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// unions lists the members of the SDK's unions, which reflection cannot find.
var unions = map[reflect.Type]map[string]reflect.Type{
	reflect.TypeFor[types.SharingStrategy]():                      {"nvidiaMps": reflect.TypeFor[types.SharingStrategyMemberNvidiaMps]()},
	reflect.TypeFor[types.ServiceConnectContainerConfiguration](): {"logLevel": reflect.TypeFor[types.ServiceConnectContainerConfigurationMemberLogLevel]()},
}

// annotate adds what the SDK's types do not say.
func annotate(root *Type) {
	// Lists of name and value are maps in all but spelling.
	for place, pair := range map[string][2]string{
		"task.tags":                                   {"key", "value"},
		"task.proxyConfiguration.properties":          {"name", "value"},
		"containers.*.environment":                    {"name", "value"},
		"containers.*.secrets":                        {"name", "valueFrom"},
		"containers.*.systemControls":                 {"namespace", "value"},
		"containers.*.logConfiguration.secretOptions": {"name", "valueFrom"},
	} {
		t := root.At(place)
		t.Kind, t.Pair, t.Elem = Map, &pair, &Type{Kind: String}
	}

	for place, key := range map[string]func(*Node) string{
		"containers":                        fields("name"),
		"task.volumes":                      fields("name"),
		"containers.*.dependsOn":            fields("containerName"),
		"containers.*.portMappings":         portKey,
		"containers.*.resourceRequirements": fields("type"),
		"containers.*.ulimits":              fields("name"),
		"containers.*.volumesFrom":          fields("sourceContainer"),
	} {
		root.At(place).Key = key
	}
	for place, key := range map[string]func(*Node) string{
		"task.inferenceAccelerators":           fields("deviceName"),
		"task.placementConstraints":            fields("expression"),
		"containers.*.environmentFiles":        fields("value"),
		"containers.*.extraHosts":              fields("hostname", "ipAddress"),
		"containers.*.linuxParameters.devices": fields("hostPath"),
		"containers.*.linuxParameters.tmpfs":   fields("containerPath"),
		"containers.*.mountPoints":             fields("containerPath"),
	} {
		t := root.At(place)
		t.Key, t.DottedKeys = key, true
	}

	for place, field := range map[string]string{"containers.*.ulimits": "name", "containers.*.resourceRequirements": "type"} {
		t := root.At(place)
		t.KeyEnum = t.Elem.At(field).Enum
	}

	// Arguments are positional; in the others, an earlier or later entry wins.
	for _, place := range []string{
		"command", "entryPoint", "healthCheck.command", "environmentFiles", "extraHosts",
		"dnsServers", "dnsSearchDomains", "linuxParameters.tmpfs.*.mountOptions",
	} {
		root.At("containers.*." + place).Ordered = true
	}

	// With no settings it is still a Docker volume, and not a bind mount.
	root.At("task.volumes.*.dockerVolumeConfiguration").Marker = true

	for place, names := range map[string]string{
		"task.ephemeralStorage":                                                      "sizeInGiB",
		"task.inferenceAccelerators.*":                                               "deviceName deviceType",
		"task.placementConstraints.*":                                                "expression",
		"task.proxyConfiguration":                                                    "containerName",
		"task.trustedExecutionConfiguration":                                         "isolationMode",
		"task.volumes.*":                                                             "name",
		"task.volumes.*.efsVolumeConfiguration":                                      "fileSystemId",
		"task.volumes.*.s3filesVolumeConfiguration":                                  "fileSystemArn",
		"task.volumes.*.fsxWindowsFileServerVolumeConfiguration":                     "fileSystemId rootDirectory authorizationConfig",
		"task.volumes.*.fsxWindowsFileServerVolumeConfiguration.authorizationConfig": "credentialsParameter domain",

		"containers.*":                                                  "name image",
		"containers.*.dependsOn.*":                                      "containerName condition",
		"containers.*.environmentFiles.*":                               "type value",
		"containers.*.extraHosts.*":                                     "hostname ipAddress",
		"containers.*.firelensConfiguration":                            "type",
		"containers.*.healthCheck":                                      "command",
		"containers.*.linuxParameters.devices.*":                        "hostPath",
		"containers.*.linuxParameters.tmpfs.*":                          "containerPath size",
		"containers.*.logConfiguration":                                 "logDriver",
		"containers.*.mountPoints.*":                                    "sourceVolume containerPath",
		"containers.*.repositoryCredentials":                            "credentialsParameter",
		"containers.*.resourceRequirements.*":                           "type",
		"containers.*.restartPolicy":                                    "enabled",
		"containers.*.resourceRequirements.*.sharingStrategy.nvidiaMps": "memory",
		"containers.*.ulimits.*":                                        "name softLimit hardLimit",
		"containers.*.volumesFrom.*":                                    "sourceContainer",
	} {
		for name := range strings.FieldsSeq(names) {
			root.At(place + "." + name).Required = true
		}
	}
}

func fields(names ...string) func(*Node) string {
	return func(item *Node) string {
		key := item.Str(names[0])
		for _, name := range names[1:] {
			key += "=" + item.Str(name)
		}
		return key
	}
}

// portKey is "80/tcp" or "8000-8010/udp". ECS takes any protocol but exactly
// "udp" for tcp.
func portKey(mapping *Node) string {
	port := cmp.Or(mapping.Str("containerPortRange"), mapping.Str("containerPort"))
	if mapping.Str("protocol") == "udp" {
		return port + "/udp"
	}
	return port + "/tcp"
}
