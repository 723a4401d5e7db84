# Each keyed list has an item that the service changes, or one that it leaves, and gains another.
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: everything}
spec:
  cluster: ec2
  task:
    memory: 2048
    networkMode: bridge
    executionRoleArn: execution
    taskRoleArn: task
    requiresCompatibilities: [EC2, EXTERNAL]
    tags: {kept: a, changed: a}
    placementConstraints: [{type: memberOf, expression: "attribute:a exists"}]
    inferenceAccelerators: [{deviceName: a, deviceType: eia2.medium}]
    volumes:
      - {name: merged, dockerVolumeConfiguration: {scope: shared, labels: {kept: a}}}
      - {name: replaced, host: {sourcePath: /srv}}
  container:
    name: first-name
    image: example/app:1
    cpu: 128
    privileged: true
    user: nobody
    hostname: kept
    entryPoint: [kept]
    command: [a, b]
    dnsServers: [10.0.0.1, 10.0.0.2]
    healthCheck: {command: [CMD, ok], retries: 5}
    dockerLabels: {kept: a, changed: a}
    environment: {KEPT: a, CHANGED: a, EMPTIED: a, BECOMES_SECRET: a}
    secrets: {KEPT_SECRET: /a, CHANGED_SECRET: /a, BECOMES_PLAIN: /a}
    environmentFiles: [{type: s3, value: "arn:aws:s3:::config/a.env"}]
    portMappings: [{containerPort: 80, hostPort: 8080}, {containerPortRange: 9000-9010}]
    mountPoints: [{containerPath: /a, sourceVolume: merged}]
    volumesFrom: [{sourceContainer: a}]
    dependsOn: [{containerName: a, condition: START}]
    extraHosts: [{hostname: db, ipAddress: 10.0.0.1}]
    ulimits: [{name: nofile, softLimit: 1024, hardLimit: 4096}]
    resourceRequirements: [{type: GPU, value: 1}]
    systemControls: {net.core.somaxconn: 128, net.ipv4.tcp_syncookies: 1}
    linuxParameters:
      devices: [{hostPath: /dev/a, permissions: [read]}]
      tmpfs: [{containerPath: /tmp/a, size: 16, mountOptions: [noexec]}]
    logConfiguration:
      logDriver: splunk
      options: {splunk-url: "https://splunk.example"}
      secretOptions: {splunk-token: /a}
  extraContainers:
    - name: a
      image: example/a:1
      essential: false
      logConfiguration: {logDriver: json-file, options: {max-size: 1m}}
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: merging}
spec:
  templates: [everything]
  task:
    taskRoleArn: null
    requiresCompatibilities: [EC2]
    tags: [{key: changed, value: b}, {key: added, value: b}]
    placementConstraints: [{type: memberOf, expression: "attribute:b exists"}, {expression: "attribute:a exists"}]
    inferenceAccelerators: [{deviceName: b, deviceType: eia2.medium}, {deviceName: a, deviceType: eia2.large}]
    volumes:
      - {name: added}
      - {name: merged, dockerVolumeConfiguration: {labels: {added: b}}}
      - {name: replaced, efsVolumeConfiguration: {fileSystemId: fs-12345678}}
  container:
    name: last-name
    cpu: 0
    privileged: false
    user: ""
    hostname: null
    entryPoint: []
    command: [c]
    dnsServers: [10.0.0.3]
    healthCheck: {interval: 10}
    dockerLabels: {changed: b, added: b}
    environment: {CHANGED: b, EMPTIED: "", BECOMES_PLAIN: b}
    secrets: [{name: CHANGED_SECRET, valueFrom: /b}, {name: BECOMES_SECRET, valueFrom: /b}]
    environmentFiles: [{type: s3, value: "arn:aws:s3:::config/b.env"}, {value: "arn:aws:s3:::config/a.env"}]
    portMappings:
      - {containerPort: 80, protocol: udp}
      - {containerPort: 80, protocol: tcp, name: http}
      - {containerPort: 80, hostPort: 8081}
      - {containerPortRange: 9000-9010, protocol: tcp}
    mountPoints: [{containerPath: /b, sourceVolume: merged}, {containerPath: /a, readOnly: true}]
    volumesFrom: [{sourceContainer: b}, {sourceContainer: a, readOnly: true}]
    dependsOn: [{containerName: b, condition: START}, {containerName: a, condition: SUCCESS}]
    extraHosts: [{hostname: db, ipAddress: 10.0.0.2}, {hostname: db, ipAddress: 10.0.0.1}]
    ulimits: [{name: core, softLimit: 0, hardLimit: 0}, {name: nofile, softLimit: 2048}]
    resourceRequirements: [{type: InferenceAccelerator, value: a}, {type: GPU, value: 2}]
    systemControls: [{namespace: net.core.somaxconn, value: 1024}]
    linuxParameters:
      devices: [{hostPath: /dev/b}, {hostPath: /dev/a, containerPath: /dev/inside}]
      tmpfs: [{containerPath: /tmp/b, size: 8}, {containerPath: /tmp/a, size: 32}]
    logConfiguration:
      options: {splunk-index: main}
      secretOptions: [{name: splunk-token, valueFrom: /b}, {name: splunk-source, valueFrom: /c}]
  extraContainers:
    - {name: b, image: example/b:1}
    - name: a
      image: example/a:2
      logConfiguration: {logDriver: syslog}
---
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: mesh}
spec:
  task:
    proxyConfiguration:
      type: APPMESH
      containerName: envoy
      properties: {IgnoredUID: 1337, AppPorts: 80, ProxyIngressPort: 15000, ProxyEgressPort: 15001}
  extraContainers: [{name: envoy, image: example/envoy:1, user: 1337}]
---
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: merging-proxy}
spec:
  templates: [fargate, mesh]
  task:
    proxyConfiguration:
      properties: [{name: AppPorts, value: 8080}, {name: EgressIgnoredPorts, value: 22}]
