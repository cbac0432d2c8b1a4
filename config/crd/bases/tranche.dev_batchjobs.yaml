---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: batchjobs.tranche.dev
spec:
  group: tranche.dev
  names:
    categories:
    - tranche
    kind: BatchJob
    listKind: BatchJobList
    plural: batchjobs
    shortNames:
    - bj
    singular: batchjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'BatchJob defines a job: its steps, parameters, connections and
          pod.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: BatchJobSpec is the definition of a job.
            properties:
              activeDeadlineSeconds:
                description: ActiveDeadlineSeconds fails an execution that takes longer.
                format: int64
                minimum: 1
                type: integer
              connections:
                description: Connections are the systems that steps refer to by name.
                items:
                  description: Connection names a database or server.
                  properties:
                    name:
                      description: Name is what steps call the connection.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                      type: string
                    url:
                      description: URL is the address. One that holds a password belongs
                        in a Secret.
                      maxLength: 2048
                      type: string
                    urlFrom:
                      description: URLFrom takes the address from a Secret or ConfigMap.
                      properties:
                        configMapKeyRef:
                          description: ConfigMapKeyRef selects a key of a ConfigMap.
                          properties:
                            key:
                              description: Key is the entry to use.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        secretKeyRef:
                          description: SecretKeyRef selects a key of a Secret.
                          properties:
                            key:
                              description: Key is the entry to use.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [secretKeyRef configMapKeyRef]
                          must be set
                        rule: (has(self.secretKeyRef)?1:0)+(has(self.configMapKeyRef)?1:0)
                          == 1
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: exactly one of the fields in [url urlFrom] must be set
                    rule: (has(self.url)?1:0)+(has(self.urlFrom)?1:0) == 1
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              listeners:
                description: Listeners act on the job's events, and on those of every
                  step.
                items:
                  description: Listener acts on events. Its side effects happen at
                    least once.
                  properties:
                    custom:
                      description: Custom calls a Go listener.
                      properties:
                        config:
                          description: Config is decoded into the component's configuration
                            struct.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Name is the one that the component was registered
                            under.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    events:
                      description: Events are the moments to act at. A custom listener
                        defaults to all that it handles.
                      items:
                        description: Event is a moment at which listeners act.
                        enum:
                        - beforeJob
                        - afterJob
                        - beforeStep
                        - afterStep
                        - beforeChunk
                        - afterChunk
                        - onChunkError
                        - beforeRead
                        - afterRead
                        - onReadError
                        - beforeProcess
                        - afterProcess
                        - onProcessError
                        - beforeWrite
                        - afterWrite
                        - onWriteError
                        - onSkipInRead
                        - onSkipInProcess
                        - onSkipInWrite
                        - onRetry
                        type: string
                      maxItems: 20
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    http:
                      description: HTTP sends a request.
                      properties:
                        connection:
                          description: Connection gives the base URL and any credentials.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        headers:
                          description: Headers are sent with the request.
                          items:
                            description: NamedText gives a name to a template's text.
                            properties:
                              name:
                                description: Name is the key.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: Value is the text.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          maxItems: 64
                          type: array
                        json:
                          description: JSON sends an object with these keys as the
                            body.
                          items:
                            description: NamedExpression gives a name to the value
                              of an expression.
                            properties:
                              expr:
                                description: Expr computes the value.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              name:
                                description: Name is the field that receives the value.
                                maxLength: 256
                                minLength: 1
                                type: string
                            required:
                            - expr
                            - name
                            type: object
                          maxItems: 256
                          type: array
                        method:
                          description: Method defaults to POST with a body and GET
                            without.
                          enum:
                          - GET
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path is added to the connection's. Inserted
                            values are escaped.
                          maxLength: 4096
                          type: string
                        query:
                          description: Query parameters are added to the connection's.
                          items:
                            description: NamedText gives a name to a template's text.
                            properties:
                              name:
                                description: Name is the key.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: Value is the text.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          maxItems: 64
                          type: array
                        timeout:
                          description: Timeout bounds the request. Default 30s.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                      required:
                      - connection
                      type: object
                    log:
                      description: Log writes a line to the runner's log.
                      properties:
                        level:
                          description: Level defaults to Info.
                          enum:
                          - Debug
                          - Info
                          - Warn
                          - Error
                          type: string
                        message:
                          description: Message defaults to the item, or in a listener
                            to the event.
                          maxLength: 4096
                          type: string
                      type: object
                    mail:
                      description: Mail sends a message.
                      properties:
                        connection:
                          description: Connection is an smtp:// or smtps:// server.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        from:
                          description: From is the sender's address.
                          maxLength: 4096
                          type: string
                        subject:
                          description: Subject is the subject line.
                          maxLength: 4096
                          type: string
                        text:
                          description: Text is the plain body. Default the subject.
                          maxLength: 4096
                          type: string
                        to:
                          description: To are the recipients, one address each.
                          items:
                            description: Template is text in which $(expression) inserts
                              a value.
                            maxLength: 4096
                            type: string
                          maxItems: 100
                          minItems: 1
                          type: array
                      required:
                      - connection
                      - from
                      - subject
                      - to
                      type: object
                    setExitCode:
                      description: SetExitCode gives the step (in afterStep) or the
                        job (in afterJob) an exit code.
                      maxLength: 4096
                      type: string
                    sql:
                      description: SQL runs statements.
                      properties:
                        connection:
                          description: Connection names the database.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        statements:
                          description: Statements run in order.
                          items:
                            description: Statement is SQL text and the values of its
                              placeholders.
                            properties:
                              args:
                                description: Args are the placeholders' values.
                                items:
                                  description: Expression is a CEL expression.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                maxItems: 256
                                type: array
                              into:
                                description: Into stores the columns of the one row
                                  returned under these context keys.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                type: array
                              text:
                                description: Text is never templated. It uses the
                                  database's own placeholders.
                                maxLength: 65536
                                minLength: 1
                                type: string
                            required:
                            - text
                            type: object
                          maxItems: 100
                          minItems: 1
                          type: array
                      required:
                      - connection
                      - statements
                      type: object
                    when:
                      description: When is a further condition.
                      maxLength: 4096
                      minLength: 1
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: a listener needs events
                    rule: has(self.events) || has(self.custom)
                  - message: exactly one of the fields in [log setExitCode sql http
                      mail custom] must be set
                    rule: (has(self.log)?1:0)+(has(self.setExitCode)?1:0)+(has(self.sql)?1:0)+(has(self.http)?1:0)+(has(self.mail)?1:0)+(has(self.custom)?1:0)
                      == 1
                maxItems: 32
                type: array
              parameters:
                description: Parameters are the inputs that a run may give.
                items:
                  description: Parameter declares an input of the job.
                  properties:
                    default:
                      description: Default is used if the run gives no value. It may
                        refer to run and to earlier parameters.
                      maxLength: 4096
                      type: string
                    enum:
                      description: Enum lists the values allowed.
                      items:
                        maxLength: 1024
                        type: string
                      maxItems: 256
                      type: array
                    identifying:
                      description: Identifying false keeps the parameter out of the
                        instance's identity. Default true.
                      type: boolean
                    name:
                      description: Name is what expressions call it, as in params.day.
                      maxLength: 63
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    pattern:
                      description: Pattern is a regular expression that the whole
                        value must match.
                      maxLength: 1024
                      type: string
                    required:
                      description: Required false lets a parameter without a default
                        be left out, as null. Default true.
                      type: boolean
                    type:
                      description: Type defaults to string.
                      enum:
                      - string
                      - int
                      - decimal
                      - float
                      - bool
                      - date
                      - timestamp
                      - bytes
                      - json
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              pod:
                description: Pod describes the pod that runs the steps.
                properties:
                  env:
                    description: Env sets environment variables.
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          description: |-
                            Name of the environment variable.
                            May consist of any printable ASCII characters except '='.
                          type: string
                        value:
                          description: |-
                            Variable references $(VAR_NAME) are expanded
                            using the previously defined environment variables in the container and
                            any service environment variables. If a variable cannot be resolved,
                            the reference in the input string will be unchanged. Double $$ are reduced
                            to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                            "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                            Escaped references will never be expanded, regardless of whether the variable
                            exists or not.
                            Defaults to "".
                          type: string
                        valueFrom:
                          description: Source for the environment variable's value.
                            Cannot be used if value is not empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: |-
                                    The key to select from the ConfigMap's Data field.
                                    Keys in the BinaryData field are not currently propagated to container env vars.
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its
                                    key must be defined
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              description: |-
                                Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                                spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath
                                    is written in terms of, defaults to "v1".
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the
                                    specified API version.
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              description: |-
                                FileKeyRef selects a key of the env file.
                                Requires the EnvFiles feature gate to be enabled.
                              properties:
                                key:
                                  description: |-
                                    The key within the env file. An invalid key will prevent the pod from starting.
                                    The keys defined within a source may consist of any printable ASCII characters except '='.
                                    During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                                  type: string
                                optional:
                                  default: false
                                  description: |-
                                    Specify whether the file or its key must be defined. If the file or key
                                    does not exist, then the env var is not published.
                                    If optional is set to true and the specified key does not exist,
                                    the environment variable will not be set in the Pod's containers.

                                    If optional is set to false and the specified key does not exist,
                                    an error will be returned during Pod creation.
                                  type: boolean
                                path:
                                  description: |-
                                    The path within the volume from which to select the file.
                                    Must be relative and may not contain the '..' path or start with '..'.
                                  type: string
                                volumeName:
                                  description: The name of the volume mount containing
                                    the env file.
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              description: |-
                                Selects a resource of the container: only resources limits and requests
                                (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                              properties:
                                containerName:
                                  description: 'Container name: required for volumes,
                                    optional for env vars'
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Specifies the output format of the
                                    exposed resources, defaults to "1"
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: 'Required: resource to select'
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's
                                namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must
                                    be a valid secret key.
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key
                                    must be defined
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  image:
                    description: Image is a runner image with the job's own Go components.
                      Default the operator's.
                    type: string
                  volumeMounts:
                    description: VolumeMounts place the volumes in the runner's file
                      system.
                    items:
                      description: VolumeMount describes a mounting of a Volume within
                        a container.
                      properties:
                        bindMountOptions:
                          description: |-
                            bindMountOptions is the list of additional bind mount options to apply when
                            mounting this volume into the container. Allowed values are noexec,
                            nodev, and nosuid. These are Linux mount options and have no effect on
                            Windows nodes.
                            This field is not supported with image volumes.
                            This is an alpha field and requires enabling the VolumeBindMountOptions feature gate.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        mountPath:
                          description: Path within the container at which the volume
                            should be mounted.
                          type: string
                        mountPropagation:
                          description: |-
                            mountPropagation determines how mounts are propagated from the host
                            to container and the other way around.
                            When not set, MountPropagationNone is used.
                            This field is beta in 1.10.
                            When RecursiveReadOnly is set to IfPossible or to Enabled, MountPropagation must be None or unspecified
                            (which defaults to None).
                          type: string
                        name:
                          description: This must match the Name of a Volume.
                          type: string
                        readOnly:
                          description: |-
                            Mounted read-only if true, read-write otherwise (false or unspecified).
                            Defaults to false.
                          type: boolean
                        recursiveReadOnly:
                          description: |-
                            RecursiveReadOnly specifies whether read-only mounts should be handled
                            recursively.

                            If ReadOnly is false, this field has no meaning and must be unspecified.

                            If ReadOnly is true, and this field is set to Disabled, the mount is not made
                            recursively read-only.  If this field is set to IfPossible, the mount is made
                            recursively read-only, if it is supported by the container runtime.  If this
                            field is set to Enabled, the mount is made recursively read-only if it is
                            supported by the container runtime, otherwise the pod will not be started and
                            an error will be generated to indicate the reason.

                            If this field is set to IfPossible or Enabled, MountPropagation must be set to
                            None (or be unspecified, which defaults to None).

                            If this field is not specified, it is treated as an equivalent of Disabled.
                          type: string
                        subPath:
                          description: |-
                            Path within the volume from which the container's volume should be mounted.
                            Defaults to "" (volume's root).
                          type: string
                        subPathExpr:
                          description: |-
                            Expanded path within the volume from which the container's volume should be mounted.
                            Behaves similarly to SubPath but environment variable references $(VAR_NAME) are expanded using the container's environment.
                            Defaults to "" (volume's root).
                            SubPathExpr and SubPath are mutually exclusive.
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    type: array
                  volumes:
                    description: Volumes are the pod's volumes.
                    items:
                      description: Volume represents a named volume in a pod that
                        may be accessed by any container in the pod.
                      properties:
                        awsElasticBlockStore:
                          description: |-
                            awsElasticBlockStore represents an AWS Disk resource that is attached to a
                            kubelet's host machine and then exposed to the pod.
                            Deprecated: AWSElasticBlockStore is deprecated. All operations for the in-tree
                            awsElasticBlockStore type are redirected to the ebs.csi.aws.com CSI driver.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                              type: string
                            partition:
                              description: |-
                                partition is the partition in the volume that you want to mount.
                                If omitted, the default is to mount by volume name.
                                Examples: For volume /dev/sda1, you specify the partition as "1".
                                Similarly, the volume partition for /dev/sda is "0" (or you can leave the property empty).
                              format: int32
                              type: integer
                            readOnly:
                              description: |-
                                readOnly value true will force the readOnly setting in VolumeMounts.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                              type: boolean
                            volumeID:
                              description: |-
                                volumeID is unique ID of the persistent disk resource in AWS (Amazon EBS volume).
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          description: |-
                            azureDisk represents an Azure Data Disk mount on the host and bind mount to the pod.
                            Deprecated: AzureDisk is deprecated. All operations for the in-tree azureDisk type
                            are redirected to the disk.csi.azure.com CSI driver.
                          properties:
                            cachingMode:
                              description: 'cachingMode is the Host Caching mode:
                                None, Read Only, Read Write.'
                              type: string
                            diskName:
                              description: diskName is the Name of the data disk in
                                the blob storage
                              type: string
                            diskURI:
                              description: diskURI is the URI of data disk in the
                                blob storage
                              type: string
                            fsType:
                              default: ext4
                              description: |-
                                fsType is Filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            kind:
                              description: 'kind expected values are Shared: multiple
                                blob disks per storage account  Dedicated: single
                                blob disk per storage account  Managed: azure managed
                                data disk (only in managed availability set). defaults
                                to shared'
                              type: string
                            readOnly:
                              default: false
                              description: |-
                                readOnly Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          description: |-
                            azureFile represents an Azure File Service mount on the host and bind mount to the pod.
                            Deprecated: AzureFile is deprecated. All operations for the in-tree azureFile type
                            are redirected to the file.csi.azure.com CSI driver.
                          properties:
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretName:
                              description: secretName is the  name of secret that
                                contains Azure Storage Account Name and Key
                              type: string
                            shareName:
                              description: shareName is the azure share Name
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          description: |-
                            cephFS represents a Ceph FS mount on the host that shares a pod's lifetime.
                            Deprecated: CephFS is deprecated and the in-tree cephfs type is no longer supported.
                          properties:
                            monitors:
                              description: |-
                                monitors is Required: Monitors is a collection of Ceph monitors
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: 'path is Optional: Used as the mounted
                                root, rather than the full Ceph tree, default is /'
                              type: string
                            readOnly:
                              description: |-
                                readOnly is Optional: Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              type: boolean
                            secretFile:
                              description: |-
                                secretFile is Optional: SecretFile is the path to key ring for User, default is /etc/ceph/user.secret
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              type: string
                            secretRef:
                              description: |-
                                secretRef is Optional: SecretRef is reference to the authentication secret for User, default is empty.
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              description: |-
                                user is optional: User is the rados user name, default is admin
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          description: |-
                            cinder represents a cinder volume attached and mounted on kubelets host machine.
                            Deprecated: Cinder is deprecated. All operations for the in-tree cinder type
                            are redirected to the cinder.csi.openstack.org CSI driver.
                            More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                              type: string
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                                More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef is optional: points to a secret object containing parameters used to connect
                                to OpenStack.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeID:
                              description: |-
                                volumeID used to identify the volume in cinder.
                                More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          description: configMap represents a configMap that should
                            populate this volume
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode is optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            items:
                              description: |-
                                items if unspecified, each key-value pair in the Data field of the referenced
                                ConfigMap will be projected into the volume as a file whose name is the
                                key and content is the value. If specified, the listed keys will be
                                projected into the specified paths, and unlisted keys will not be
                                present. If a key is specified which is not present in the ConfigMap,
                                the volume setup will error unless it is marked optional. Paths must be
                                relative and may not contain the '..' path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: |-
                                      mode is Optional: mode bits used to set permissions on this file.
                                      Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: |-
                                      path is the relative path of the file to map the key to.
                                      May not be an absolute path.
                                      May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                  user:
                                    description: |-
                                      user is Optional: The owner UID of the created file.
                                      If specified, the item-level user field takes precedence over defaultUser.
                                      (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: optional specify whether the ConfigMap
                                or its keys must be defined
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        csi:
                          description: csi (Container Storage Interface) represents
                            ephemeral storage that is handled by certain external
                            CSI drivers.
                          properties:
                            driver:
                              description: |-
                                driver is the name of the CSI driver that handles this volume.
                                Consult with your admin for the correct name as registered in the cluster.
                              type: string
                            fsType:
                              description: |-
                                fsType to mount. Ex. "ext4", "xfs", "ntfs".
                                If not provided, the empty value is passed to the associated CSI driver
                                which will determine the default filesystem to apply.
                              type: string
                            nodePublishSecretRef:
                              description: |-
                                nodePublishSecretRef is a reference to the secret object containing
                                sensitive information to pass to the CSI driver to complete the CSI
                                NodePublishVolume and NodeUnpublishVolume calls.
                                This field is optional, and  may be empty if no secret is required. If the
                                secret object contains more than one secret, all secret references are passed.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            readOnly:
                              description: |-
                                readOnly specifies a read-only configuration for the volume.
                                Defaults to false (read/write).
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              description: |-
                                volumeAttributes stores driver-specific properties that are passed to the CSI
                                driver. Consult your driver's documentation for supported values.
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          description: downwardAPI represents downward API about the
                            pod that should populate this volume
                          properties:
                            defaultMode:
                              description: |-
                                Optional: mode bits to use on created files by default. Must be a
                                Optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            items:
                              description: Items is a list of downward API volume
                                file
                              items:
                                description: DownwardAPIVolumeFile represents information
                                  to create the file containing the pod field
                                properties:
                                  fieldRef:
                                    description: 'Required: Selects a field of the
                                      pod: only annotations, labels, name, namespace
                                      and uid are supported.'
                                    properties:
                                      apiVersion:
                                        description: Version of the schema the FieldPath
                                          is written in terms of, defaults to "v1".
                                        type: string
                                      fieldPath:
                                        description: Path of the field to select in
                                          the specified API version.
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  mode:
                                    description: |-
                                      Optional: mode bits used to set permissions on this file, must be an octal value
                                      between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: 'Required: Path is  the relative
                                      path name of the file to be created. Must not
                                      be absolute or contain the ''..'' path. Must
                                      be utf-8 encoded. The first item of the relative
                                      path must not start with ''..'''
                                    type: string
                                  resourceFieldRef:
                                    description: |-
                                      Selects a resource of the container: only resources limits and requests
                                      (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported.
                                    properties:
                                      containerName:
                                        description: 'Container name: required for
                                          volumes, optional for env vars'
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: Specifies the output format of
                                          the exposed resources, defaults to "1"
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        description: 'Required: resource to select'
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  user:
                                    description: |-
                                      user is Optional: The owner UID of the created file.
                                      If specified, the item-level user field takes precedence over defaultUser.
                                      (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        emptyDir:
                          description: |-
                            emptyDir represents a temporary directory that shares a pod's lifetime.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                          properties:
                            medium:
                              description: |-
                                medium represents what type of storage medium should back this directory.
                                The default is "" which means to use the node's default medium.
                                Must be an empty string (default) or Memory.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                              type: string
                            mode:
                              description: |-
                                mode specifies the permission bits for the emptyDir directory, in numeric
                                notation (e.g., 0755, 01777). Must be a value between 0000 and 01777.
                                If not specified, defaults to 0777.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup. If fsGroup is specified, the fsGroup permissions
                                will override the mode specified here.
                                This field has no effect on Windows.
                                This field is alpha and requires EmptyDirVolumeMode featuregate to be enabled.
                              format: int32
                              type: integer
                            sizeLimit:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                sizeLimit is the total amount of local storage required for this EmptyDir volume.
                                The size limit is also applicable for memory medium.
                                The maximum usage on memory medium EmptyDir would be the minimum value between
                                the SizeLimit specified here and the sum of memory limits of all containers in a pod.
                                The default is nil which means that the limit is undefined.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          description: |-
                            ephemeral represents a volume that is handled by a cluster storage driver.
                            The volume's lifecycle is tied to the pod that defines it - it will be created before the pod starts,
                            and deleted when the pod is removed.

                            Use this if:
                            a) the volume is only needed while the pod runs,
                            b) features of normal volumes like restoring from snapshot or capacity
                               tracking are needed,
                            c) the storage driver is specified through a storage class, and
                            d) the storage driver supports dynamic volume provisioning through
                               a PersistentVolumeClaim (see EphemeralVolumeSource for more
                               information on the connection between this volume type
                               and PersistentVolumeClaim).

                            Use PersistentVolumeClaim or one of the vendor-specific
                            APIs for volumes that persist for longer than the lifecycle
                            of an individual pod.

                            Use CSI for light-weight local ephemeral volumes if the CSI driver is meant to
                            be used that way - see the documentation of the driver for
                            more information.

                            A pod can use both types of ephemeral volumes and
                            persistent volumes at the same time.
                          properties:
                            volumeClaimTemplate:
                              description: |-
                                Will be used to create a stand-alone PVC to provision the volume.
                                The pod in which this EphemeralVolumeSource is embedded will be the
                                owner of the PVC, i.e. the PVC will be deleted together with the
                                pod.  The name of the PVC will be `<pod name>-<volume name>` where
                                `<volume name>` is the name from the `PodSpec.Volumes` array
                                entry. Pod validation will reject the pod if the concatenated name
                                is not valid for a PVC (for example, too long).

                                An existing PVC with that name that is not owned by the pod
                                will *not* be used for the pod to avoid using an unrelated
                                volume by mistake. Starting the pod is then blocked until
                                the unrelated PVC is removed. If such a pre-created PVC is
                                meant to be used by the pod, the PVC has to updated with an
                                owner reference to the pod once the pod exists. Normally
                                this should not be necessary, but it may be useful when
                                manually reconstructing a broken cluster.

                                This field is read-only and no changes will be made by Kubernetes
                                to the PVC after it has been created.

                                Required, must not be nil.
                              properties:
                                metadata:
                                  description: |-
                                    May contain labels and annotations that will be copied into the PVC
                                    when creating it. No other fields are allowed and will be rejected during
                                    validation.
                                  type: object
                                spec:
                                  description: |-
                                    The specification for the PersistentVolumeClaim. The entire content is
                                    copied unchanged into the PVC that gets created from this
                                    template. The same fields as in a PersistentVolumeClaim
                                    are also valid here.
                                  properties:
                                    accessModes:
                                      description: |-
                                        accessModes contains the desired access modes the volume should have.
                                        More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#access-modes-1
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    dataSource:
                                      description: |-
                                        dataSource field can be used to specify either:
                                        * An existing VolumeSnapshot object (snapshot.storage.k8s.io/VolumeSnapshot)
                                        * An existing PVC (PersistentVolumeClaim)
                                        If the provisioner or an external controller can support the specified data source,
                                        it will create a new volume based on the contents of the specified data source.
                                        dataSource contents will be copied to dataSourceRef, and dataSourceRef contents will be
                                        copied to dataSource when dataSourceRef.namespace is not specified.
                                        If the namespace is specified, then dataSourceRef will not be copied to dataSource.
                                      properties:
                                        apiGroup:
                                          description: |-
                                            APIGroup is the group for the resource being referenced.
                                            If APIGroup is not specified, the specified Kind must be in the core API group.
                                            For any other third-party types, APIGroup is required.
                                          type: string
                                        kind:
                                          description: Kind is the type of resource
                                            being referenced
                                          type: string
                                        name:
                                          description: Name is the name of resource
                                            being referenced
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    dataSourceRef:
                                      description: |-
                                        dataSourceRef specifies the object from which to populate the volume with data, if a non-empty
                                        volume is desired. This may be any object from a non-empty API group (non
                                        core object) or a PersistentVolumeClaim object.
                                        When this field is specified, volume binding will only succeed if the type of
                                        the specified object matches some installed volume populator or dynamic
                                        provisioner.
                                        This field will replace the functionality of the dataSource field and as such
                                        if both fields are non-empty, they must have the same value. For backwards
                                        compatibility, when namespace isn't specified in dataSourceRef,
                                        both fields (dataSource and dataSourceRef) will be set to the same
                                        value automatically if one of them is empty and the other is non-empty.
                                        When namespace is specified in dataSourceRef,
                                        dataSource isn't set to the same value and must be empty.
                                        There are three important differences between dataSource and dataSourceRef:
                                        * While dataSource only allows two specific types of objects, dataSourceRef
                                          allows any non-core object, as well as PersistentVolumeClaim objects.
                                        * While dataSource ignores disallowed values (dropping them), dataSourceRef
                                          preserves all values, and generates an error if a disallowed value is
                                          specified.
                                        * While dataSource only allows local objects, dataSourceRef allows objects
                                          in any namespaces.
                                        (Alpha) Using the namespace field of dataSourceRef requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                      properties:
                                        apiGroup:
                                          description: |-
                                            APIGroup is the group for the resource being referenced.
                                            If APIGroup is not specified, the specified Kind must be in the core API group.
                                            For any other third-party types, APIGroup is required.
                                          type: string
                                        kind:
                                          description: Kind is the type of resource
                                            being referenced
                                          type: string
                                        name:
                                          description: Name is the name of resource
                                            being referenced
                                          type: string
                                        namespace:
                                          description: |-
                                            Namespace is the namespace of resource being referenced
                                            Note that when a namespace is specified, a gateway.networking.k8s.io/ReferenceGrant object is required in the referent namespace to allow that namespace's owner to accept the reference. See the ReferenceGrant documentation for details.
                                            (Alpha) This field requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      description: |-
                                        resources represents the minimum resources the volume should have.
                                        Users are allowed to specify resource requirements
                                        that are lower than previous value but must still be higher than capacity recorded in the
                                        status field of the claim.
                                        More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#resources
                                      properties:
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          description: |-
                                            Limits describes the maximum amount of compute resources allowed.
                                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          description: |-
                                            Requests describes the minimum amount of compute resources required.
                                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                                          type: object
                                      type: object
                                    selector:
                                      description: selector is a label query over
                                        volumes to consider for binding.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    storageClassName:
                                      description: |-
                                        storageClassName is the name of the StorageClass required by the claim.
                                        More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#class-1
                                      type: string
                                    volumeAttributesClassName:
                                      description: |-
                                        volumeAttributesClassName may be used to set the VolumeAttributesClass used by this claim.
                                        If specified, the CSI driver will create or update the volume with the attributes defined
                                        in the corresponding VolumeAttributesClass. This has a different purpose than storageClassName,
                                        it can be changed after the claim is created. An empty string or nil value indicates that no
                                        VolumeAttributesClass will be applied to the claim. If the claim enters an Infeasible error state,
                                        this field can be reset to its previous value (including nil) to cancel the modification.
                                        If the resource referred to by volumeAttributesClass does not exist, this PersistentVolumeClaim will be
                                        set to a Pending state, as reflected by the modifyVolumeStatus field, until such as a resource
                                        exists.
                                        More info: https://kubernetes.io/docs/concepts/storage/volume-attributes-classes/
                                      type: string
                                    volumeMode:
                                      description: |-
                                        volumeMode defines what type of volume is required by the claim.
                                        Value of Filesystem is implied when not included in claim spec.
                                      type: string
                                    volumeName:
                                      description: volumeName is the binding reference
                                        to the PersistentVolume backing this claim.
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          description: fc represents a Fibre Channel resource that
                            is attached to a kubelet's host machine and then exposed
                            to the pod.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            lun:
                              description: 'lun is Optional: FC target lun number'
                              format: int32
                              type: integer
                            readOnly:
                              description: |-
                                readOnly is Optional: Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            targetWWNs:
                              description: 'targetWWNs is Optional: FC target worldwide
                                names (WWNs)'
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            wwids:
                              description: |-
                                wwids Optional: FC volume world wide identifiers (wwids)
                                Either wwids or combination of targetWWNs and lun must be set, but not both simultaneously.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        flexVolume:
                          description: |-
                            flexVolume represents a generic volume resource that is
                            provisioned/attached using an exec based plugin.
                            Deprecated: FlexVolume is deprecated. Consider using a CSIDriver instead.
                          properties:
                            driver:
                              description: driver is the name of the driver to use
                                for this volume.
                              type: string
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". The default filesystem depends on FlexVolume script.
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              description: 'options is Optional: this field holds
                                extra command options if any.'
                              type: object
                            readOnly:
                              description: |-
                                readOnly is Optional: defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef is Optional: secretRef is reference to the secret object containing
                                sensitive information to pass to the plugin scripts. This may be
                                empty if no secret object is specified. If the secret object
                                contains more than one secret, all secrets are passed to the plugin
                                scripts.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - driver
                          type: object
                        flocker:
                          description: |-
                            flocker represents a Flocker volume attached to a kubelet's host machine. This depends on the Flocker control service being running.
                            Deprecated: Flocker is deprecated and the in-tree flocker type is no longer supported.
                          properties:
                            datasetName:
                              description: |-
                                datasetName is Name of the dataset stored as metadata -> name on the dataset for Flocker
                                should be considered as deprecated
                              type: string
                            datasetUUID:
                              description: datasetUUID is the UUID of the dataset.
                                This is unique identifier of a Flocker dataset
                              type: string
                          type: object
                        gcePersistentDisk:
                          description: |-
                            gcePersistentDisk represents a GCE Disk resource that is attached to a
                            kubelet's host machine and then exposed to the pod.
                            Deprecated: GCEPersistentDisk is deprecated. All operations for the in-tree
                            gcePersistentDisk type are redirected to the pd.csi.storage.gke.io CSI driver.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                          properties:
                            fsType:
                              description: |-
                                fsType is filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              type: string
                            partition:
                              description: |-
                                partition is the partition in the volume that you want to mount.
                                If omitted, the default is to mount by volume name.
                                Examples: For volume /dev/sda1, you specify the partition as "1".
                                Similarly, the volume partition for /dev/sda is "0" (or you can leave the property empty).
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              format: int32
                              type: integer
                            pdName:
                              description: |-
                                pdName is unique name of the PD resource in GCE. Used to identify the disk in GCE.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the ReadOnly setting in VolumeMounts.
                                Defaults to false.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          description: |-
                            gitRepo represents a git repository at a particular revision.
                            Deprecated: GitRepo is deprecated. To provision a container with a git repo, mount an
                            EmptyDir into an InitContainer that clones the repo using git, then mount the EmptyDir
                            into the Pod's container.
                          properties:
                            directory:
                              description: |-
                                directory is the target directory name.
                                Must not contain or start with '..'.  If '.' is supplied, the volume directory will be the
                                git repository.  Otherwise, if specified, the volume will contain the git repository in
                                the subdirectory with the given name.
                              type: string
                            repository:
                              description: repository is the URL
                              type: string
                            revision:
                              description: revision is the commit hash for the specified
                                revision.
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          description: |-
                            glusterfs represents a Glusterfs mount on the host that shares a pod's lifetime.
                            Deprecated: Glusterfs is deprecated and the in-tree glusterfs type is no longer supported.
                          properties:
                            endpoints:
                              description: endpoints is the endpoint name that details
                                Glusterfs topology.
                              type: string
                            path:
                              description: |-
                                path is the Glusterfs volume path.
                                More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the Glusterfs volume to be mounted with read-only permissions.
                                Defaults to false.
                                More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          description: |-
                            hostPath represents a pre-existing file or directory on the host
                            machine that is directly exposed to the container. This is generally
                            used for system agents or other privileged things that are allowed
                            to see the host machine. Most containers will NOT need this.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath
                          properties:
                            path:
                              description: |-
                                path of the directory on the host.
                                If the path is a symlink, it will follow the link to the real path.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath
                              type: string
                            type:
                              description: |-
                                type for HostPath Volume
                                Defaults to ""
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          description: |-
                            image represents an OCI object (a container image or artifact) pulled and mounted on the kubelet's host machine.
                            The volume is resolved at pod startup depending on which PullPolicy value is provided:

                            - Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails.
                            - Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present.
                            - IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails.

                            The volume gets re-resolved if the pod gets deleted and recreated, which means that new remote content will become available on pod recreation.
                            A failure to resolve or pull the image during pod startup will block containers from starting and may add significant latency. Failures will be retried using normal volume backoff and will be reported on the pod reason and message.
                            The types of objects that may be mounted by this volume are defined by the container runtime implementation on a host machine and at minimum must include all valid types supported by the container image field.
                            The OCI object gets mounted in a single directory (spec.containers[*].volumeMounts.mountPath) by merging the manifest layers in the same way as for container images.
                            The volume will be mounted read-only (ro).
                            Sub path mounts for containers are not supported (spec.containers[*].volumeMounts.subpath) before 1.33.
                            The field spec.securityContext.fsGroupChangePolicy has no effect on this volume type.
                          properties:
                            pullPolicy:
                              description: |-
                                Policy for pulling OCI objects. Possible values are:
                                Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails.
                                Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present.
                                IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails.
                                Defaults to Always if :latest tag is specified, or IfNotPresent otherwise.
                              type: string
                            reference:
                              description: |-
                                Required: Image or artifact reference to be used.
                                Behaves in the same way as pod.spec.containers[*].image.
                                Pull secrets will be assembled in the same way as for the container image by looking up node credentials, SA image pull secrets, and pod spec image pull secrets.
                                More info: https://kubernetes.io/docs/concepts/containers/images
                                This field is optional to allow higher level config management to default or override
                                container images in workload controllers like Deployments and StatefulSets.
                              type: string
                          type: object
                        iscsi:
                          description: |-
                            iscsi represents an ISCSI Disk resource that is attached to a
                            kubelet's host machine and then exposed to the pod.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes/#iscsi
                          properties:
                            chapAuthDiscovery:
                              description: chapAuthDiscovery defines whether support
                                iSCSI Discovery CHAP authentication
                              type: boolean
                            chapAuthSession:
                              description: chapAuthSession defines whether support
                                iSCSI Session CHAP authentication
                              type: boolean
                            fsType:
                              description: |-
                                fsType is the filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#iscsi
                              type: string
                            initiatorName:
                              description: |-
                                initiatorName is the custom iSCSI Initiator Name.
                                If initiatorName is specified with iscsiInterface simultaneously, new iSCSI interface
                                <target portal>:<volume name> will be created for the connection.
                              type: string
                            iqn:
                              description: iqn is the target iSCSI Qualified Name.
                              type: string
                            iscsiInterface:
                              default: default
                              description: |-
                                iscsiInterface is the interface Name that uses an iSCSI transport.
                                Defaults to 'default' (tcp).
                              type: string
                            lun:
                              description: lun represents iSCSI Target Lun number.
                              format: int32
                              type: integer
                            portals:
                              description: |-
                                portals is the iSCSI Target Portal List. The portal is either an IP or ip_addr:port if the port
                                is other than default (typically TCP ports 860 and 3260).
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            readOnly:
                              description: |-
                                readOnly here will force the ReadOnly setting in VolumeMounts.
                                Defaults to false.
                              type: boolean
                            secretRef:
                              description: secretRef is the CHAP Secret for iSCSI
                                target and initiator authentication
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            targetPortal:
                              description: |-
                                targetPortal is iSCSI Target Portal. The Portal is either an IP or ip_addr:port if the port
                                is other than default (typically TCP ports 860 and 3260).
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          description: |-
                            name of the volume.
                            Must be a DNS_LABEL and unique within the pod.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        nfs:
                          description: |-
                            nfs represents an NFS mount on the host that shares a pod's lifetime
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                          properties:
                            path:
                              description: |-
                                path that is exported by the NFS server.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the NFS export to be mounted with read-only permissions.
                                Defaults to false.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                              type: boolean
                            server:
                              description: |-
                                server is the hostname or IP address of the NFS server.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          description: |-
                            persistentVolumeClaimVolumeSource represents a reference to a
                            PersistentVolumeClaim in the same namespace.
                            More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims
                          properties:
                            claimName:
                              description: |-
                                claimName is the name of a PersistentVolumeClaim in the same namespace as the pod using this volume.
                                More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims
                              type: string
                            readOnly:
                              description: |-
                                readOnly Will force the ReadOnly setting in VolumeMounts.
                                Default false.
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          description: |-
                            photonPersistentDisk represents a PhotonController persistent disk attached and mounted on kubelets host machine.
                            Deprecated: PhotonPersistentDisk is deprecated and the in-tree photonPersistentDisk type is no longer supported.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            pdID:
                              description: pdID is the ID that identifies Photon Controller
                                persistent disk
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          description: |-
                            portworxVolume represents a portworx volume attached and mounted on kubelets host machine.
                            Deprecated: PortworxVolume is deprecated. All operations for the in-tree portworxVolume type
                            are redirected to the pxd.portworx.com CSI driver.
                          properties:
                            fsType:
                              description: |-
                                fSType represents the filesystem type to mount
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            volumeID:
                              description: volumeID uniquely identifies a Portworx
                                volume
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          description: projected items for all in one resources secrets,
                            configmaps, and downward API
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode are the mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            sources:
                              description: |-
                                sources is the list of volume projections. Each entry in this list
                                handles one source.
                              items:
                                description: |-
                                  Projection that may be projected along with other supported volume types.
                                  Exactly one of these fields must be set.
                                properties:
                                  clusterTrustBundle:
                                    description: |-
                                      ClusterTrustBundle allows a pod to access the `.spec.trustBundle` field
                                      of ClusterTrustBundle objects in an auto-updating file.

                                      Alpha, gated by the ClusterTrustBundleProjection feature gate.

                                      ClusterTrustBundle objects can either be selected by name, or by the
                                      combination of signer name and a label selector.

                                      Kubelet performs aggressive normalization of the PEM contents written
                                      into the pod filesystem.  Esoteric PEM features such as inter-block
                                      comments and block headers are stripped.  Certificates are deduplicated.
                                      The ordering of certificates within the file is arbitrary, and Kubelet
                                      may change the order over time.
                                    properties:
                                      labelSelector:
                                        description: |-
                                          Select all ClusterTrustBundles that match this label selector.  Only has
                                          effect if signerName is set.  Mutually-exclusive with name.  If unset,
                                          interpreted as "match nothing".  If set but empty, interpreted as "match
                                          everything".
                                        properties:
                                          matchExpressions:
                                            description: matchExpressions is a list
                                              of label selector requirements. The
                                              requirements are ANDed.
                                            items:
                                              description: |-
                                                A label selector requirement is a selector that contains values, a key, and an operator that
                                                relates the key and values.
                                              properties:
                                                key:
                                                  description: key is the label key
                                                    that the selector applies to.
                                                  type: string
                                                operator:
                                                  description: |-
                                                    operator represents a key's relationship to a set of values.
                                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                                  type: string
                                                values:
                                                  description: |-
                                                    values is an array of string values. If the operator is In or NotIn,
                                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                    the values array must be empty. This array is replaced during a strategic
                                                    merge patch.
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            description: |-
                                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      name:
                                        description: |-
                                          Select a single ClusterTrustBundle by object name.  Mutually-exclusive
                                          with signerName and labelSelector.
                                        type: string
                                      optional:
                                        description: |-
                                          If true, don't block pod startup if the referenced ClusterTrustBundle(s)
                                          aren't available.  If using name, then the named ClusterTrustBundle is
                                          allowed not to exist.  If using signerName, then the combination of
                                          signerName and labelSelector is allowed to match zero
                                          ClusterTrustBundles.
                                        type: boolean
                                      path:
                                        description: Relative path from the volume
                                          root to write the bundle.
                                        type: string
                                      signerName:
                                        description: |-
                                          Select all ClusterTrustBundles that match this signer name.
                                          Mutually-exclusive with name.  The contents of all selected
                                          ClusterTrustBundles will be unified and deduplicated.
                                        type: string
                                      user:
                                        description: |-
                                          user is Optional: The owner UID of the created file.
                                          If specified, the item-level user field takes precedence over defaultUser.
                                          (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    description: configMap information about the configMap
                                      data to project
                                    properties:
                                      items:
                                        description: |-
                                          items if unspecified, each key-value pair in the Data field of the referenced
                                          ConfigMap will be projected into the volume as a file whose name is the
                                          key and content is the value. If specified, the listed keys will be
                                          projected into the specified paths, and unlisted keys will not be
                                          present. If a key is specified which is not present in the ConfigMap,
                                          the volume setup will error unless it is marked optional. Paths must be
                                          relative and may not contain the '..' path or start with '..'.
                                        items:
                                          description: Maps a string key to a path
                                            within a volume.
                                          properties:
                                            key:
                                              description: key is the key to project.
                                              type: string
                                            mode:
                                              description: |-
                                                mode is Optional: mode bits used to set permissions on this file.
                                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                                If not specified, the volume defaultMode will be used.
                                                This might be in conflict with other options that affect the file
                                                mode, like fsGroup, and the result can be other mode bits set.
                                              format: int32
                                              type: integer
                                            path:
                                              description: |-
                                                path is the relative path of the file to map the key to.
                                                May not be an absolute path.
                                                May not contain the path element '..'.
                                                May not start with the string '..'.
                                              type: string
                                            user:
                                              description: |-
                                                user is Optional: The owner UID of the created file.
                                                If specified, the item-level user field takes precedence over defaultUser.
                                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        default: ""
                                        description: |-
                                          Name of the referent.
                                          This field is effectively required, but due to backwards compatibility is
                                          allowed to be empty. Instances of this type with an empty value here are
                                          almost certainly wrong.
                                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                        type: string
                                      optional:
                                        description: optional specify whether the
                                          ConfigMap or its keys must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  downwardAPI:
                                    description: downwardAPI information about the
                                      downwardAPI data to project
                                    properties:
                                      items:
                                        description: Items is a list of DownwardAPIVolume
                                          file
                                        items:
                                          description: DownwardAPIVolumeFile represents
                                            information to create the file containing
                                            the pod field
                                          properties:
                                            fieldRef:
                                              description: 'Required: Selects a field
                                                of the pod: only annotations, labels,
                                                name, namespace and uid are supported.'
                                              properties:
                                                apiVersion:
                                                  description: Version of the schema
                                                    the FieldPath is written in terms
                                                    of, defaults to "v1".
                                                  type: string
                                                fieldPath:
                                                  description: Path of the field to
                                                    select in the specified API version.
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            mode:
                                              description: |-
                                                Optional: mode bits used to set permissions on this file, must be an octal value
                                                between 0000 and 0777 or a decimal value between 0 and 511.
                                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                                If not specified, the volume defaultMode will be used.
                                                This might be in conflict with other options that affect the file
                                                mode, like fsGroup, and the result can be other mode bits set.
                                              format: int32
                                              type: integer
                                            path:
                                              description: 'Required: Path is  the
                                                relative path name of the file to
                                                be created. Must not be absolute or
                                                contain the ''..'' path. Must be utf-8
                                                encoded. The first item of the relative
                                                path must not start with ''..'''
                                              type: string
                                            resourceFieldRef:
                                              description: |-
                                                Selects a resource of the container: only resources limits and requests
                                                (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported.
                                              properties:
                                                containerName:
                                                  description: 'Container name: required
                                                    for volumes, optional for env
                                                    vars'
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  description: Specifies the output
                                                    format of the exposed resources,
                                                    defaults to "1"
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  description: 'Required: resource
                                                    to select'
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              description: |-
                                                user is Optional: The owner UID of the created file.
                                                If specified, the item-level user field takes precedence over defaultUser.
                                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                              format: int64
                                              type: integer
                                          required:
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  podCertificate:
                                    description: |-
                                      Projects an auto-rotating credential bundle (private key and certificate
                                      chain) that the pod can use either as a TLS client or server.

                                      Kubelet generates a private key and uses it to send a
                                      PodCertificateRequest to the named signer.  Once the signer approves the
                                      request and issues a certificate chain, Kubelet writes the key and
                                      certificate chain to the pod filesystem.  The pod does not start until
                                      certificates have been issued for each podCertificate projected volume
                                      source in its spec.

                                      Kubelet will begin trying to rotate the certificate at the time indicated
                                      by the signer using the PodCertificateRequest.Status.BeginRefreshAt
                                      timestamp.

                                      Kubelet can write a single file, indicated by the credentialBundlePath
                                      field, or separate files, indicated by the keyPath and
                                      certificateChainPath fields.

                                      The credential bundle is a single file in PEM format.  The first PEM
                                      entry is the private key (in PKCS#8 format), and the remaining PEM
                                      entries are the certificate chain issued by the signer (typically,
                                      signers will return their certificate chain in leaf-to-root order).

                                      Prefer using the credential bundle format, since your application code
                                      can read it atomically.  If you use keyPath and certificateChainPath,
                                      your application must make two separate file reads. If these coincide
                                      with a certificate rotation, it is possible that the private key and leaf
                                      certificate you read may not correspond to each other.  Your application
                                      will need to check for this condition, and re-read until they are
                                      consistent.

                                      The named signer controls chooses the format of the certificate it
                                      issues; consult the signer implementation's documentation to learn how to
                                      use the certificates it issues.
                                    properties:
                                      certificateChainPath:
                                        description: |-
                                          Write the certificate chain at this path in the projected volume.

                                          Most applications should use credentialBundlePath.  When using keyPath
                                          and certificateChainPath, your application needs to check that the key
                                          and leaf certificate are consistent, because it is possible to read the
                                          files mid-rotation.
                                        type: string
                                      credentialBundlePath:
                                        description: |-
                                          Write the credential bundle at this path in the projected volume.

                                          The credential bundle is a single file that contains multiple PEM blocks.
                                          The first PEM block is a PRIVATE KEY block, containing a PKCS#8 private
                                          key.

                                          The remaining blocks are CERTIFICATE blocks, containing the issued
                                          certificate chain from the signer (leaf and any intermediates).

                                          Using credentialBundlePath lets your Pod's application code make a single
                                          atomic read that retrieves a consistent key and certificate chain.  If you
                                          project them to separate files, your application code will need to
                                          additionally check that the leaf certificate was issued to the key.
                                        type: string
                                      keyPath:
                                        description: |-
                                          Write the key at this path in the projected volume.

                                          Most applications should use credentialBundlePath.  When using keyPath
                                          and certificateChainPath, your application needs to check that the key
                                          and leaf certificate are consistent, because it is possible to read the
                                          files mid-rotation.
                                        type: string
                                      keyType:
                                        description: |-
                                          The type of keypair Kubelet will generate for the pod.

                                          Valid values are "RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384",
                                          "ECDSAP521", and "ED25519".
                                        type: string
                                      maxExpirationSeconds:
                                        description: |-
                                          maxExpirationSeconds is the maximum lifetime permitted for the
                                          certificate.

                                          Kubelet copies this value verbatim into the PodCertificateRequests it
                                          generates for this projection.

                                          If omitted, kube-apiserver will set it to 86400(24 hours). kube-apiserver
                                          will reject values shorter than 3600 (1 hour).  The maximum allowable
                                          value is 7862400 (91 days).

                                          The signer implementation is then free to issue a certificate with any
                                          lifetime *shorter* than MaxExpirationSeconds, but no shorter than 3600
                                          seconds (1 hour).  This constraint is enforced by kube-apiserver.
                                          `kubernetes.io` signers will never issue certificates with a lifetime
                                          longer than 24 hours.
                                        format: int32
                                        type: integer
                                      signerName:
                                        description: Kubelet's generated CSRs will
                                          be addressed to this signer.
                                        type: string
                                      user:
                                        description: |-
                                          user is Optional: The owner UID of the created file.
                                          If specified, the item-level user field takes precedence over defaultUser.
                                          (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                        format: int64
                                        type: integer
                                      userAnnotations:
                                        additionalProperties:
                                          type: string
                                        description: |-
                                          userAnnotations allow pod authors to pass additional information to
                                          the signer implementation.  Kubernetes does not restrict or validate this
                                          metadata in any way.

                                          These values are copied verbatim into the `spec.unverifiedUserAnnotations` field of
                                          the PodCertificateRequest objects that Kubelet creates.

                                          Entries are subject to the same validation as object metadata annotations,
                                          with the addition that all keys must be domain-prefixed. No restrictions
                                          are placed on values, except an overall size limitation on the entire field.

                                          Signers should document the keys and values they support. Signers should
                                          deny requests that contain keys they do not recognize.
                                        type: object
                                    required:
                                    - keyType
                                    - signerName
                                    type: object
                                  secret:
                                    description: secret information about the secret
                                      data to project
                                    properties:
                                      items:
                                        description: |-
                                          items if unspecified, each key-value pair in the Data field of the referenced
                                          Secret will be projected into the volume as a file whose name is the
                                          key and content is the value. If specified, the listed keys will be
                                          projected into the specified paths, and unlisted keys will not be
                                          present. If a key is specified which is not present in the Secret,
                                          the volume setup will error unless it is marked optional. Paths must be
                                          relative and may not contain the '..' path or start with '..'.
                                        items:
                                          description: Maps a string key to a path
                                            within a volume.
                                          properties:
                                            key:
                                              description: key is the key to project.
                                              type: string
                                            mode:
                                              description: |-
                                                mode is Optional: mode bits used to set permissions on this file.
                                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                                If not specified, the volume defaultMode will be used.
                                                This might be in conflict with other options that affect the file
                                                mode, like fsGroup, and the result can be other mode bits set.
                                              format: int32
                                              type: integer
                                            path:
                                              description: |-
                                                path is the relative path of the file to map the key to.
                                                May not be an absolute path.
                                                May not contain the path element '..'.
                                                May not start with the string '..'.
                                              type: string
                                            user:
                                              description: |-
                                                user is Optional: The owner UID of the created file.
                                                If specified, the item-level user field takes precedence over defaultUser.
                                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        default: ""
                                        description: |-
                                          Name of the referent.
                                          This field is effectively required, but due to backwards compatibility is
                                          allowed to be empty. Instances of this type with an empty value here are
                                          almost certainly wrong.
                                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                        type: string
                                      optional:
                                        description: optional field specify whether
                                          the Secret or its key must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  serviceAccountToken:
                                    description: serviceAccountToken is information
                                      about the serviceAccountToken data to project
                                    properties:
                                      audience:
                                        description: |-
                                          audience is the intended audience of the token. A recipient of a token
                                          must identify itself with an identifier specified in the audience of the
                                          token, and otherwise should reject the token. The audience defaults to the
                                          identifier of the apiserver.
                                        type: string
                                      expirationSeconds:
                                        description: |-
                                          expirationSeconds is the requested duration of validity of the service
                                          account token. As the token approaches expiration, the kubelet volume
                                          plugin will proactively rotate the service account token. The kubelet will
                                          start trying to rotate the token if the token is older than 80 percent of
                                          its time to live or if the token is older than 24 hours.Defaults to 1 hour
                                          and must be at least 10 minutes.
                                        format: int64
                                        type: integer
                                      path:
                                        description: |-
                                          path is the path relative to the mount point of the file to project the
                                          token into.
                                        type: string
                                      user:
                                        description: |-
                                          user is Optional: The owner UID of the created file.
                                          If specified, the item-level user field takes precedence over defaultUser.
                                          (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        quobyte:
                          description: |-
                            quobyte represents a Quobyte mount on the host that shares a pod's lifetime.
                            Deprecated: Quobyte is deprecated and the in-tree quobyte type is no longer supported.
                          properties:
                            group:
                              description: |-
                                group to map volume access to
                                Default is no group
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the Quobyte volume to be mounted with read-only permissions.
                                Defaults to false.
                              type: boolean
                            registry:
                              description: |-
                                registry represents a single or multiple Quobyte Registry services
                                specified as a string as host:port pair (multiple entries are separated with commas)
                                which acts as the central registry for volumes
                              type: string
                            tenant:
                              description: |-
                                tenant owning the given Quobyte volume in the Backend
                                Used with dynamically provisioned Quobyte volumes, value is set by the plugin
                              type: string
                            user:
                              description: |-
                                user to map volume access to
                                Defaults to serivceaccount user
                              type: string
                            volume:
                              description: volume is a string that references an already
                                created Quobyte volume by name.
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          description: |-
                            rbd represents a Rados Block Device mount on the host that shares a pod's lifetime.
                            Deprecated: RBD is deprecated and the in-tree rbd type is no longer supported.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#rbd
                              type: string
                            image:
                              description: |-
                                image is the rados image name.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                            keyring:
                              default: /etc/ceph/keyring
                              description: |-
                                keyring is the path to key ring for RBDUser.
                                Default is /etc/ceph/keyring.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                            monitors:
                              description: |-
                                monitors is a collection of Ceph monitors.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            pool:
                              default: rbd
                              description: |-
                                pool is the rados pool name.
                                Default is rbd.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the ReadOnly setting in VolumeMounts.
                                Defaults to false.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef is name of the authentication secret for RBDUser. If provided
                                overrides keyring.
                                Default is nil.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              default: admin
                              description: |-
                                user is the rados user name.
                                Default is admin.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          description: |-
                            scaleIO represents a ScaleIO persistent volume attached and mounted on Kubernetes nodes.
                            Deprecated: ScaleIO is deprecated and the in-tree scaleIO type is no longer supported.
                          properties:
                            fsType:
                              default: xfs
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs".
                                Default is "xfs".
                              type: string
                            gateway:
                              description: gateway is the host address of the ScaleIO
                                API Gateway.
                              type: string
                            protectionDomain:
                              description: protectionDomain is the name of the ScaleIO
                                Protection Domain for the configured storage.
                              type: string
                            readOnly:
                              description: |-
                                readOnly Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef references to the secret for ScaleIO user and other
                                sensitive information. If this is not provided, Login operation will fail.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            sslEnabled:
                              description: sslEnabled Flag enable/disable SSL communication
                                with Gateway, default false
                              type: boolean
                            storageMode:
                              default: ThinProvisioned
                              description: |-
                                storageMode indicates whether the storage for a volume should be ThickProvisioned or ThinProvisioned.
                                Default is ThinProvisioned.
                              type: string
                            storagePool:
                              description: storagePool is the ScaleIO Storage Pool
                                associated with the protection domain.
                              type: string
                            system:
                              description: system is the name of the storage system
                                as configured in ScaleIO.
                              type: string
                            volumeName:
                              description: |-
                                volumeName is the name of a volume already created in the ScaleIO system
                                that is associated with this volume source.
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          description: |-
                            secret represents a secret that should populate this volume.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#secret
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode is Optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values
                                for mode bits. Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            items:
                              description: |-
                                items If unspecified, each key-value pair in the Data field of the referenced
                                Secret will be projected into the volume as a file whose name is the
                                key and content is the value. If specified, the listed keys will be
                                projected into the specified paths, and unlisted keys will not be
                                present. If a key is specified which is not present in the Secret,
                                the volume setup will error unless it is marked optional. Paths must be
                                relative and may not contain the '..' path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: |-
                                      mode is Optional: mode bits used to set permissions on this file.
                                      Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: |-
                                      path is the relative path of the file to map the key to.
                                      May not be an absolute path.
                                      May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                  user:
                                    description: |-
                                      user is Optional: The owner UID of the created file.
                                      If specified, the item-level user field takes precedence over defaultUser.
                                      (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            optional:
                              description: optional field specify whether the Secret
                                or its keys must be defined
                              type: boolean
                            secretName:
                              description: |-
                                secretName is the name of the secret in the pod's namespace to use.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#secret
                              type: string
                          type: object
                        storageos:
                          description: |-
                            storageOS represents a StorageOS volume attached and mounted on Kubernetes nodes.
                            Deprecated: StorageOS is deprecated and the in-tree storageos type is no longer supported.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef specifies the secret to use for obtaining the StorageOS API
                                credentials.  If not specified, default values will be attempted.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeName:
                              description: |-
                                volumeName is the human-readable name of the StorageOS volume.  Volume
                                names are only unique within a namespace.
                              type: string
                            volumeNamespace:
                              description: |-
                                volumeNamespace specifies the scope of the volume within StorageOS.  If no
                                namespace is specified then the Pod's namespace will be used.  This allows the
                                Kubernetes name scoping to be mirrored within StorageOS for tighter integration.
                                Set VolumeName to any name to override the default behaviour.
                                Set to "default" if you are not using namespaces within StorageOS.
                                Namespaces that do not pre-exist within StorageOS will be created.
                              type: string
                          type: object
                        vsphereVolume:
                          description: |-
                            vsphereVolume represents a vSphere volume attached and mounted on kubelets host machine.
                            Deprecated: VsphereVolume is deprecated. All operations for the in-tree vsphereVolume type
                            are redirected to the csi.vsphere.vmware.com CSI driver.
                          properties:
                            fsType:
                              description: |-
                                fsType is filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            storagePolicyID:
                              description: storagePolicyID is the storage Policy Based
                                Management (SPBM) profile ID associated with the StoragePolicyName.
                              type: string
                            storagePolicyName:
                              description: storagePolicyName is the storage Policy
                                Based Management (SPBM) profile name.
                              type: string
                            volumePath:
                              description: volumePath is the path that identifies
                                vSphere volume vmdk
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                type: object
              restartable:
                description: |-
                  Restartable false refuses to resume a failed or stopped instance. A lost
                  pod is still recovered. Default true.
                type: boolean
              steps:
                description: Steps run in order, unless transitions say otherwise.
                items:
                  description: |-
                    Step is one node of a job's flow: a chunk step (reader and writers), a
                    tasklet (sql, files, http, exec or custom), a decider, a split or a job.
                  properties:
                    allowStartIfComplete:
                      description: AllowStartIfComplete runs the step again when the
                        instance is restarted.
                      type: boolean
                    assert:
                      description: Assert fails the step, before any file is published,
                        unless every rule holds.
                      items:
                        description: Rule is a condition that must hold.
                        properties:
                          message:
                            description: Message is reported if it does not hold.
                              Default the rule itself.
                            maxLength: 4096
                            type: string
                          rule:
                            description: Rule is the condition.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                        - rule
                        type: object
                      maxItems: 32
                      type: array
                    chunkSize:
                      description: ChunkSize is the exact number of items in a transaction.
                        Unset, chunks are sized by time and bytes.
                      format: int32
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    custom:
                      description: Custom runs a Go tasklet.
                      properties:
                        config:
                          description: Config is decoded into the component's configuration
                            struct.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Name is the one that the component was registered
                            under.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    decide:
                      description: Decide computes an exit code for the transitions.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    decider:
                      description: Decider asks a Go component for an exit code.
                      properties:
                        custom:
                          description: Custom names the component.
                          properties:
                            config:
                              description: Config is decoded into the component's
                                configuration struct.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Name is the one that the component was
                                registered under.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - custom
                      type: object
                    exec:
                      description: Exec runs a program.
                      properties:
                        command:
                          description: Command is the program and its arguments. No
                            shell is involved.
                          items:
                            description: Template is text in which $(expression) inserts
                              a value.
                            maxLength: 4096
                            type: string
                          maxItems: 256
                          minItems: 1
                          type: array
                        env:
                          description: Env adds environment variables.
                          items:
                            description: NamedText gives a name to a template's text.
                            properties:
                              name:
                                description: Name is the key.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: Value is the text.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          maxItems: 64
                          type: array
                        timeout:
                          description: Timeout ends the program. Default none.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                      required:
                      - command
                      type: object
                    files:
                      description: Files deletes, moves and copies files, in order.
                      items:
                        description: FileOperation deletes, moves or copies files.
                          Repeating one is harmless.
                        properties:
                          copy:
                            description: Copy copies files. Each appears whole.
                            properties:
                              from:
                                description: From is a path or glob.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              to:
                                description: To is a file, or a directory if it ends
                                  with a slash.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - from
                            - to
                            type: object
                          delete:
                            description: Delete removes the files that match a path
                              or glob.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          move:
                            description: Move renames files.
                            properties:
                              from:
                                description: From is a path or glob.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              to:
                                description: To is a file, or a directory if it ends
                                  with a slash.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - from
                            - to
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of the fields in [delete move copy]
                            must be set
                          rule: (has(self.delete)?1:0)+(has(self.move)?1:0)+(has(self.copy)?1:0)
                            == 1
                      maxItems: 32
                      minItems: 1
                      type: array
                    http:
                      description: HTTP sends a request.
                      properties:
                        connection:
                          description: Connection gives the base URL and any credentials.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        headers:
                          description: Headers are sent with the request.
                          items:
                            description: NamedText gives a name to a template's text.
                            properties:
                              name:
                                description: Name is the key.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: Value is the text.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          maxItems: 64
                          type: array
                        json:
                          description: JSON sends an object with these keys as the
                            body.
                          items:
                            description: NamedExpression gives a name to the value
                              of an expression.
                            properties:
                              expr:
                                description: Expr computes the value.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              name:
                                description: Name is the field that receives the value.
                                maxLength: 256
                                minLength: 1
                                type: string
                            required:
                            - expr
                            - name
                            type: object
                          maxItems: 256
                          type: array
                        method:
                          description: Method defaults to POST with a body and GET
                            without.
                          enum:
                          - GET
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path is added to the connection's. Inserted
                            values are escaped.
                          maxLength: 4096
                          type: string
                        query:
                          description: Query parameters are added to the connection's.
                          items:
                            description: NamedText gives a name to a template's text.
                            properties:
                              name:
                                description: Name is the key.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: Value is the text.
                                maxLength: 4096
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          maxItems: 64
                          type: array
                        timeout:
                          description: Timeout bounds the request. Default 30s.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                      required:
                      - connection
                      type: object
                    job:
                      description: Job runs another BatchJob of the namespace, in
                        this job's pod.
                      properties:
                        name:
                          description: Name is the BatchJob to run.
                          maxLength: 52
                          minLength: 1
                          type: string
                        parameters:
                          description: Parameters are given to it, besides this job's
                            own of the same names.
                          items:
                            description: NamedExpression gives a name to the value
                              of an expression.
                            properties:
                              expr:
                                description: Expr computes the value.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              name:
                                description: Name is the field that receives the value.
                                maxLength: 256
                                minLength: 1
                                type: string
                            required:
                            - expr
                            - name
                            type: object
                          maxItems: 64
                          type: array
                      required:
                      - name
                      type: object
                    listeners:
                      description: Listeners act on the step's events.
                      items:
                        description: Listener acts on events. Its side effects happen
                          at least once.
                        properties:
                          custom:
                            description: Custom calls a Go listener.
                            properties:
                              config:
                                description: Config is decoded into the component's
                                  configuration struct.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name is the one that the component was
                                  registered under.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          events:
                            description: Events are the moments to act at. A custom
                              listener defaults to all that it handles.
                            items:
                              description: Event is a moment at which listeners act.
                              enum:
                              - beforeJob
                              - afterJob
                              - beforeStep
                              - afterStep
                              - beforeChunk
                              - afterChunk
                              - onChunkError
                              - beforeRead
                              - afterRead
                              - onReadError
                              - beforeProcess
                              - afterProcess
                              - onProcessError
                              - beforeWrite
                              - afterWrite
                              - onWriteError
                              - onSkipInRead
                              - onSkipInProcess
                              - onSkipInWrite
                              - onRetry
                              type: string
                            maxItems: 20
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          http:
                            description: HTTP sends a request.
                            properties:
                              connection:
                                description: Connection gives the base URL and any
                                  credentials.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              headers:
                                description: Headers are sent with the request.
                                items:
                                  description: NamedText gives a name to a template's
                                    text.
                                  properties:
                                    name:
                                      description: Name is the key.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    value:
                                      description: Value is the text.
                                      maxLength: 4096
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                maxItems: 64
                                type: array
                              json:
                                description: JSON sends an object with these keys
                                  as the body.
                                items:
                                  description: NamedExpression gives a name to the
                                    value of an expression.
                                  properties:
                                    expr:
                                      description: Expr computes the value.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    name:
                                      description: Name is the field that receives
                                        the value.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  required:
                                  - expr
                                  - name
                                  type: object
                                maxItems: 256
                                type: array
                              method:
                                description: Method defaults to POST with a body and
                                  GET without.
                                enum:
                                - GET
                                - POST
                                - PUT
                                - PATCH
                                - DELETE
                                type: string
                              path:
                                description: Path is added to the connection's. Inserted
                                  values are escaped.
                                maxLength: 4096
                                type: string
                              query:
                                description: Query parameters are added to the connection's.
                                items:
                                  description: NamedText gives a name to a template's
                                    text.
                                  properties:
                                    name:
                                      description: Name is the key.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    value:
                                      description: Value is the text.
                                      maxLength: 4096
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                maxItems: 64
                                type: array
                              timeout:
                                description: Timeout bounds the request. Default 30s.
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                            required:
                            - connection
                            type: object
                          log:
                            description: Log writes a line to the runner's log.
                            properties:
                              level:
                                description: Level defaults to Info.
                                enum:
                                - Debug
                                - Info
                                - Warn
                                - Error
                                type: string
                              message:
                                description: Message defaults to the item, or in a
                                  listener to the event.
                                maxLength: 4096
                                type: string
                            type: object
                          mail:
                            description: Mail sends a message.
                            properties:
                              connection:
                                description: Connection is an smtp:// or smtps://
                                  server.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              from:
                                description: From is the sender's address.
                                maxLength: 4096
                                type: string
                              subject:
                                description: Subject is the subject line.
                                maxLength: 4096
                                type: string
                              text:
                                description: Text is the plain body. Default the subject.
                                maxLength: 4096
                                type: string
                              to:
                                description: To are the recipients, one address each.
                                items:
                                  description: Template is text in which $(expression)
                                    inserts a value.
                                  maxLength: 4096
                                  type: string
                                maxItems: 100
                                minItems: 1
                                type: array
                            required:
                            - connection
                            - from
                            - subject
                            - to
                            type: object
                          setExitCode:
                            description: SetExitCode gives the step (in afterStep)
                              or the job (in afterJob) an exit code.
                            maxLength: 4096
                            type: string
                          sql:
                            description: SQL runs statements.
                            properties:
                              connection:
                                description: Connection names the database.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              statements:
                                description: Statements run in order.
                                items:
                                  description: Statement is SQL text and the values
                                    of its placeholders.
                                  properties:
                                    args:
                                      description: Args are the placeholders' values.
                                      items:
                                        description: Expression is a CEL expression.
                                        maxLength: 4096
                                        minLength: 1
                                        type: string
                                      maxItems: 256
                                      type: array
                                    into:
                                      description: Into stores the columns of the
                                        one row returned under these context keys.
                                      items:
                                        description: FieldName names a field of a
                                          record.
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 64
                                      type: array
                                    text:
                                      description: Text is never templated. It uses
                                        the database's own placeholders.
                                      maxLength: 65536
                                      minLength: 1
                                      type: string
                                  required:
                                  - text
                                  type: object
                                maxItems: 100
                                minItems: 1
                                type: array
                            required:
                            - connection
                            - statements
                            type: object
                          when:
                            description: When is a further condition.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: a listener needs events
                          rule: has(self.events) || has(self.custom)
                        - message: exactly one of the fields in [log setExitCode sql
                            http mail custom] must be set
                          rule: (has(self.log)?1:0)+(has(self.setExitCode)?1:0)+(has(self.sql)?1:0)+(has(self.http)?1:0)+(has(self.mail)?1:0)+(has(self.custom)?1:0)
                            == 1
                      maxItems: 32
                      type: array
                    name:
                      description: Name is unique in the job, and part of the checkpoint's
                        key.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                      type: string
                    processors:
                      description: Processors are applied to each item in order.
                      items:
                        description: Processor changes, filters or checks each item.
                        properties:
                          custom:
                            description: Custom passes the item to a Go component.
                            properties:
                              config:
                                description: Config is decoded into the component's
                                  configuration struct.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name is the one that the component was
                                  registered under.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          keep:
                            description: Keep counts the items for which it is false
                              as filtered.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          set:
                            description: Set adds or replaces fields, in order; each
                              sees the ones before it.
                            items:
                              description: NamedExpression gives a name to the value
                                of an expression.
                              properties:
                                expr:
                                  description: Expr computes the value.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                name:
                                  description: Name is the field that receives the
                                    value.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - expr
                              - name
                              type: object
                            maxItems: 256
                            minItems: 1
                            type: array
                          validate:
                            description: Validate makes an item that breaks the rule
                              a bad record.
                            properties:
                              message:
                                description: Message is reported if it does not hold.
                                  Default the rule itself.
                                maxLength: 4096
                                type: string
                              rule:
                                description: Rule is the condition.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - rule
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of the fields in [keep validate set
                            custom] must be set
                          rule: (has(self.keep)?1:0)+(has(self.validate)?1:0)+(has(self.set)?1:0)+(has(self.custom)?1:0)
                            == 1
                      maxItems: 32
                      type: array
                    promote:
                      description: Promote copies keys from the step's context to
                        the job's.
                      properties:
                        exitCodes:
                          description: ExitCodes are patterns, one of which must match.
                            Default COMPLETED*.
                          items:
                            maxLength: 128
                            type: string
                          maxItems: 16
                          type: array
                        keys:
                          description: Keys are copied if present.
                          items:
                            description: FieldName names a field of a record.
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 64
                          minItems: 1
                          type: array
                      required:
                      - keys
                      type: object
                    reader:
                      description: Reader yields the items of a chunk step.
                      properties:
                        csv:
                          description: CSV reads delimited text.
                          properties:
                            delimiter:
                              description: |-
                                Delimiter separates fields. By default it is the comma, semicolon, tab or
                                pipe that the header shows.
                              maxLength: 8
                              type: string
                            encoding:
                              description: |-
                                Encoding is the character set, such as windows-1252. By default it is
                                UTF-8, or what a byte order mark says.
                              maxLength: 64
                              type: string
                            fields:
                              description: |-
                                Fields are matched to the header by name, or to the columns in order if
                                there is no header. Omit them to read every column as a string.
                              items:
                                description: Field declares one field of the records
                                  that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the
                                      input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  format:
                                    description: Format is the pattern of a date or
                                      timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers
                                      call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that
                                      record's error.
                                    type: boolean
                                  type:
                                    description: Type defaults to string.
                                    enum:
                                    - string
                                    - int
                                    - decimal
                                    - float
                                    - bool
                                    - date
                                    - timestamp
                                    - bytes
                                    - json
                                    type: string
                                required:
                                - name
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            header:
                              description: Header says whether a row names the columns.
                                Default true.
                              type: boolean
                            numbers:
                              description: Numbers settles spellings such as 1,234.
                              properties:
                                decimal:
                                  description: Decimal is the decimal mark.
                                  enum:
                                  - .
                                  - ','
                                  type: string
                                thousands:
                                  description: Thousands is the mark between groups
                                    of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is the file to read.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            skipLines:
                              description: SkipLines is the number of physical lines
                                to pass over first, blank ones included.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - path
                          type: object
                        custom:
                          description: Custom reads from a Go component.
                          properties:
                            config:
                              description: Config is decoded into the component's
                                configuration struct.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Name is the one that the component was
                                registered under.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        list:
                          description: List reads items written in the manifest.
                          properties:
                            fields:
                              description: Fields declare types and order. By default
                                they follow from the items.
                              items:
                                description: Field declares one field of the records
                                  that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the
                                      input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  format:
                                    description: Format is the pattern of a date or
                                      timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers
                                      call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that
                                      record's error.
                                    type: boolean
                                  type:
                                    description: Type defaults to string.
                                    enum:
                                    - string
                                    - int
                                    - decimal
                                    - float
                                    - bool
                                    - date
                                    - timestamp
                                    - bytes
                                    - json
                                    type: string
                                required:
                                - name
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            items:
                              description: Items are the records. Quote decimals,
                                as YAML numbers pass through a float.
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 10000
                              type: array
                          required:
                          - items
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [csv list custom] must
                          be set
                        rule: (has(self.csv)?1:0)+(has(self.list)?1:0)+(has(self.custom)?1:0)
                          == 1
                    retry:
                      description: Retry says how errors are tried again.
                      properties:
                        backoff:
                          description: Backoff is the first wait, which doubles each
                            time. Default 500ms.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                        errors:
                          description: 'Errors says which are retried. Default Transient:
                            lost connections, deadlocks and the like.'
                          enum:
                          - Transient
                          - All
                          type: string
                        maxAttempts:
                          description: MaxAttempts counts all tries, the first included.
                            Default 6.
                          format: int32
                          maximum: 1000
                          minimum: 1
                          type: integer
                        maxBackoff:
                          description: MaxBackoff caps the wait. Default 30s.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                      type: object
                    skip:
                      description: Skip lets a chunk step pass over bad records.
                      properties:
                        limit:
                          description: Limit is the number of skips allowed over the
                            instance, in all phases together. -1 means no limit.
                          format: int64
                          minimum: -1
                          type: integer
                        rejects:
                          description: Rejects receives the skipped records.
                          properties:
                            path:
                              description: Path is the file to write. It appears when
                                the step ends, even in failure.
                              maxLength: 4096
                              minLength: 1
                              type: string
                          required:
                          - path
                          type: object
                      required:
                      - limit
                      type: object
                    split:
                      description: Split runs branches at the same time and waits
                        for all of them.
                      items:
                        description: Branch is one flow of a split.
                        properties:
                          steps:
                            description: Steps run in this order, and only as part
                              of the branch.
                            items:
                              description: Name names a step or a connection.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            maxItems: 100
                            minItems: 1
                            type: array
                        required:
                        - steps
                        type: object
                      maxItems: 32
                      minItems: 1
                      type: array
                    sql:
                      description: SQL runs statements.
                      properties:
                        connection:
                          description: Connection names the database.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        repeat:
                          description: Repeat runs the statements again, in a new
                            transaction each time, until they change no rows.
                          type: boolean
                        statements:
                          description: Statements run in order.
                          items:
                            description: Statement is SQL text and the values of its
                              placeholders.
                            properties:
                              args:
                                description: Args are the placeholders' values.
                                items:
                                  description: Expression is a CEL expression.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                maxItems: 256
                                type: array
                              into:
                                description: Into stores the columns of the one row
                                  returned under these context keys.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                type: array
                              text:
                                description: Text is never templated. It uses the
                                  database's own placeholders.
                                maxLength: 65536
                                minLength: 1
                                type: string
                            required:
                            - text
                            type: object
                          maxItems: 100
                          minItems: 1
                          type: array
                        transaction:
                          description: |-
                            Transaction false is for statements such as VACUUM that cannot run in one.
                            The step is then AtLeastOnce. Default true.
                          type: boolean
                      required:
                      - connection
                      - statements
                      type: object
                    startLimit:
                      description: StartLimit caps the step's starts over the instance.
                        Recoveries do not count.
                      format: int32
                      minimum: 1
                      type: integer
                    transitions:
                      description: Transitions route on the exit code. Without any,
                        the next step follows a success.
                      items:
                        description: Transition says what follows an exit code. The
                          most specific pattern wins.
                        properties:
                          end:
                            description: End ends the flow.
                            enum:
                            - Complete
                            - Fail
                            - Stop
                            type: string
                          exitCode:
                            description: ExitCode is a pattern in which * is any text
                              and ? any one character.
                            maxLength: 128
                            minLength: 1
                            type: string
                          jobExitCode:
                            description: JobExitCode is the job's exit code at this
                              end.
                            maxLength: 128
                            type: string
                          to:
                            description: 'To is the next step or, with end: Stop,
                              where a restart continues.'
                            maxLength: 63
                            pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                            type: string
                        required:
                        - exitCode
                        type: object
                        x-kubernetes-validations:
                        - message: 'give either to or end; only end: Stop takes both'
                          rule: 'has(self.end) ? (self.end == ''Stop'' || !has(self.to))
                            : has(self.to)'
                      maxItems: 32
                      type: array
                    writers:
                      description: Writers each get every item that the processors
                        keep.
                      items:
                        description: Writer is a target of a chunk step.
                        properties:
                          csv:
                            description: CSV writes a delimited file.
                            properties:
                              delimiter:
                                description: Delimiter separates fields. Default comma.
                                maxLength: 8
                                type: string
                              fields:
                                description: Fields are the columns, in order. Default
                                  all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              header:
                                description: Header says whether the first row names
                                  the columns. Default true.
                                type: boolean
                              path:
                                description: Path is the file to write. An existing
                                  one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - path
                            type: object
                          custom:
                            description: Custom writes to a Go component.
                            properties:
                              config:
                                description: Config is decoded into the component's
                                  configuration struct.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name is the one that the component was
                                  registered under.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          jsonl:
                            description: JSONL writes a JSON Lines file.
                            properties:
                              fields:
                                description: Fields are the keys, in order. Default
                                  all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              path:
                                description: Path is the file to write. An existing
                                  one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - path
                            type: object
                          log:
                            description: Log logs each item.
                            properties:
                              level:
                                description: Level defaults to Info.
                                enum:
                                - Debug
                                - Info
                                - Warn
                                - Error
                                type: string
                              message:
                                description: Message defaults to the item, or in a
                                  listener to the event.
                                maxLength: 4096
                                type: string
                            type: object
                          sql:
                            description: SQL writes to a table.
                            properties:
                              connection:
                                description: Connection names the database.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are written to the columns of
                                  the same names. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              table:
                                description: Table is the target, optionally with
                                  its schema.
                                maxLength: 256
                                minLength: 1
                                type: string
                            required:
                            - connection
                            - table
                            type: object
                          text:
                            description: Text writes a line an item.
                            properties:
                              footer:
                                description: Footer is written after the last item,
                                  and sees the final counts.
                                maxLength: 4096
                                type: string
                              header:
                                description: Header is written before the first item.
                                maxLength: 4096
                                type: string
                              line:
                                description: Line is the text of each item.
                                maxLength: 4096
                                type: string
                              path:
                                description: Path is the file to write. An existing
                                  one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - line
                            - path
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of the fields in [sql csv jsonl text
                            log custom] must be set
                          rule: (has(self.sql)?1:0)+(has(self.csv)?1:0)+(has(self.jsonl)?1:0)+(has(self.text)?1:0)+(has(self.log)?1:0)+(has(self.custom)?1:0)
                            == 1
                      maxItems: 16
                      minItems: 1
                      type: array
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a step with a reader needs writers, and the other way
                      round
                    rule: has(self.reader) == has(self.writers)
                  - message: exactly one of the fields in [reader sql files http exec
                      custom decide decider split job] must be set
                    rule: (has(self.reader)?1:0)+(has(self.sql)?1:0)+(has(self.files)?1:0)+(has(self.http)?1:0)+(has(self.exec)?1:0)+(has(self.custom)?1:0)+(has(self.decide)?1:0)+(has(self.decider)?1:0)+(has(self.split)?1:0)+(has(self.job)?1:0)
                      == 1
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - steps
            type: object
          status:
            default:
              observedGeneration: -1
            description: BatchJobStatus describes the definition, not the result of
              any run.
            properties:
              conditions:
                description: Conditions hold Ready, which names any mistake in the
                  definition.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a BatchJob's name may have at most 52 characters
          rule: size(self.metadata.name) <= 52
    served: true
    storage: true
    subresources:
      status: {}
