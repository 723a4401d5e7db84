package gen

import "strings"

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// required has the fields without which their struct means nothing.
var required = set(`
	RegisterTaskDefinitionInput.Family RegisterTaskDefinitionInput.ContainerDefinitions
	ContainerDefinition.Name ContainerDefinition.Image
	ContainerDependency.ContainerName ContainerDependency.Condition
	ContainerRestartPolicy.Enabled
	Device.HostPath
	EFSVolumeConfiguration.FileSystemId
	EnvironmentFile.Type EnvironmentFile.Value
	EphemeralStorage.SizeInGiB
	FSxWindowsFileServerAuthorizationConfig.CredentialsParameter FSxWindowsFileServerAuthorizationConfig.Domain
	FSxWindowsFileServerVolumeConfiguration.FileSystemId FSxWindowsFileServerVolumeConfiguration.RootDirectory
	FSxWindowsFileServerVolumeConfiguration.AuthorizationConfig
	FirelensConfiguration.Type
	HealthCheck.Command
	HostEntry.Hostname HostEntry.IpAddress
	InferenceAccelerator.DeviceName InferenceAccelerator.DeviceType
	KeyValuePair.Name KeyValuePair.Value
	LogConfiguration.LogDriver
	MountPoint.SourceVolume MountPoint.ContainerPath
	NvidiaMpsAllocation.Memory
	PortMapping.ContainerPort
	ProxyConfiguration.ContainerName
	RepositoryCredentials.CredentialsParameter
	ResourceRequirement.Type
	S3FilesVolumeConfiguration.FileSystemArn
	Secret.Name Secret.ValueFrom
	SystemControl.Namespace SystemControl.Value
	Tag.Key Tag.Value
	TaskDefinitionPlacementConstraint.Expression
	Tmpfs.ContainerPath Tmpfs.Size
	TrustedExecutionConfiguration.IsolationMode
	Ulimit.Name Ulimit.SoftLimit Ulimit.HardLimit
	Volume.Name
	VolumeFrom.SourceContainer`)

// identity has, for each struct that is an item of a list, the field that no
// two items share.
var identity = map[string]string{
	"ContainerDefinition": "Name", "ContainerDependency": "ContainerName", "Device": "HostPath",
	"EnvironmentFile": "Value", "HostEntry": "Hostname", "InferenceAccelerator": "DeviceName",
	"KeyValuePair": "Name", "MountPoint": "ContainerPath", "PortMapping": "ContainerPort",
	"ResourceRequirement": "Type", "Secret": "Name", "SystemControl": "Namespace", "Tag": "Key",
	"TaskDefinitionPlacementConstraint": "Expression", "Tmpfs": "ContainerPath", "Ulimit": "Name",
	"Volume": "Name", "VolumeFrom": "SourceContainer",
}

// plainNames has the fields that hold one of names. Some of those are not
// strings to YAML.
var (
	plainNames = set(`RegisterTaskDefinitionInput.Family ContainerDefinition.Name Volume.Name MountPoint.SourceVolume
		ContainerDependency.ContainerName VolumeFrom.SourceContainer ProxyConfiguration.ContainerName`)
	names = []string{"app", "log-router", "Side_Car", "null", "007"}
)

var (
	roles = []string{"app", "team/app", "arn:aws:iam::123456789012:role/app", "arn:aws:iam::210987654321:role/team/app"}
	paths = []string{"/", "/data", "/var/run/docker.sock", "/etc/conf.d", `C:\data`}
)

// acceptedText and acceptedNumbers have what ECS takes in the fields where it
// does not take everything, defaults included.
var acceptedText = map[string][]string{
	"RegisterTaskDefinitionInput.Cpu":              {"1024", "1 vCPU", "2 vcpu"},
	"RegisterTaskDefinitionInput.Memory":           {"4096", "4 GB", "8GB"},
	"RegisterTaskDefinitionInput.TaskRoleArn":      roles,
	"RegisterTaskDefinitionInput.ExecutionRoleArn": roles,

	"ContainerDefinition.Image": {"nginx", "example/app:1.10", "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1", "registry.example:5000/app@sha256:00ff"},
	"ContainerDefinition.Links": names,
	"ContainerDefinition.User":  {"0", "1000", "app:app"},
	"Secret.Name":               {"DB_PASSWORD", "api.key", "Token"},
	"Secret.ValueFrom": {"token", "/prod/db", "arn:aws:ssm:us-east-1:123456789012:parameter/prod/db",
		"arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCdEf:password::"},
	"EnvironmentFile.Value":          {"arn:aws:s3:::config/a.env", "arn:aws:s3:::config/b.env"},
	"PortMapping.ContainerPortRange": {"9000-9010"},
	"PortMapping.Name":               {"http", "grpc-2"},
	"KernelCapabilities.Add":         {"SYS_PTRACE", "NET_ADMIN"},
	"KernelCapabilities.Drop":        {"ALL", "NET_RAW"},
	"Tag.Key":                        {"team", "Cost Center", "example.com/owner"},
	"Tag.Value":                      {"platform", "1.10", "null", "a b+c", ""},

	"DockerVolumeConfiguration.Driver":         {"local", "rexray/ebs"},
	"Device.HostPath":                          paths,
	"EFSVolumeConfiguration.RootDirectory":     paths,
	"HostVolumeProperties.SourcePath":          paths,
	"MountPoint.ContainerPath":                 paths,
	"S3FilesVolumeConfiguration.RootDirectory": paths,
	"Tmpfs.ContainerPath":                      paths,
}

var acceptedNumbers = map[string][]int32{
	"ContainerDefinition.Cpu":                     {0, 32, 64},
	"ContainerDefinition.Memory":                  {128, 160},
	"ContainerDefinition.MemoryReservation":       {64, 128},
	"ContainerDefinition.StartTimeout":            {30, 120},
	"ContainerDefinition.StopTimeout":             {2, 30, 120},
	"ContainerRestartPolicy.RestartAttemptPeriod": {60, 300},
	"EphemeralStorage.SizeInGiB":                  {21, 200},
	"HealthCheck.Interval":                        {5, 30},
	"HealthCheck.Retries":                         {3, 10},
	"HealthCheck.StartPeriod":                     {0, 60},
	"HealthCheck.Timeout":                         {2, 5},
	"LinuxParameters.Swappiness":                  {0, 60, 100},
	"PortMapping.ContainerPort":                   {53, 80, 8080},
	"PortMapping.HostPort":                        {0, 80, 8080},
	"Tmpfs.Size":                                  {1, 64},
	"Ulimit.HardLimit":                            {65535, 1048576},
	"Ulimit.SoftLimit":                            {0, 1024, 65535},
}
