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
    - jsonPath: .spec.schedule.cron
      name: Schedule
      type: string
    - jsonPath: .spec.schedule.timeZone
      name: Zone
      priority: 1
      type: string
    - jsonPath: .spec.schedule.suspend
      name: Suspend
      type: boolean
    - jsonPath: .status.active
      name: Active
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.late
      name: Late
      type: integer
    - jsonPath: .status.lastRun.batchStatus
      name: Last Result
      type: string
    - jsonPath: .status.lastRun.endTime
      name: Last Run
      type: date
    - jsonPath: .status.schedule.nextTime
      name: Next Run
      type: string
    - jsonPath: .status.schedule.missed
      name: Missed
      priority: 1
      type: integer
    - jsonPath: .status.unfinishedCount
      name: Unfinished
      type: integer
    - jsonPath: .status.waitingFor
      name: Waiting For
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'BatchJob defines a job: its steps, parameters, connections and pod.'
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
                maximum: 31536000
                minimum: 1
                type: integer
              after:
                description: |-
                  After makes a run wait until these jobs have completed an instance whose identifying parameters agree with its own.
                  Without a schedule, it also creates that run.
                items:
                  description: Dependency is a job that must have completed first.
                  properties:
                    job:
                      description: Job is a BatchJob of the namespace.
                      maxLength: 52
                      minLength: 1
                      type: string
                  required:
                  - job
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - job
                x-kubernetes-list-type: map
              autoRestart:
                description: AutoRestart restarts a failed run.
                properties:
                  backoff:
                    description: Backoff is the first wait, which doubles each time, up to an hour. Default 1m.
                    maxLength: 32
                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                    type: string
                  limit:
                    description: Limit is how many restarts may follow a launch, or a restart by hand.
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                required:
                - limit
                type: object
              concurrencyPolicy:
                description: |-
                  ConcurrencyPolicy says whether a run waits for another that works (Forbid,
                  the default), works beside it (Allow) or stops it (Replace).
                enum:
                - Forbid
                - Allow
                - Replace
                type: string
              connections:
                description: Connections are the systems that steps refer to by name.
                items:
                  description: Connection names a database, server or bucket.
                  properties:
                    envFrom:
                      description: |-
                        EnvFrom gives a bucket or SFTP server its keys, such as AWS_ACCESS_KEY_ID or SFTP_HOST_KEY.
                        Only this connection sees them. A later source overrides an earlier one.
                      items:
                        description: EnvSource is a whole Secret or ConfigMap in the job's namespace.
                        properties:
                          configMapRef:
                            description: ConfigMapRef selects a ConfigMap.
                            properties:
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          secretRef:
                            description: SecretRef selects a Secret.
                            properties:
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of the fields in [secretRef configMapRef] must be set
                          rule: (has(self.secretRef)?1:0)+(has(self.configMapRef)?1:0) == 1
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name is what steps call the connection.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                      type: string
                    url:
                      description: URL is the address. One that holds a password belongs in a Secret.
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
                      - message: exactly one of the fields in [secretKeyRef configMapKeyRef] must be set
                        rule: (has(self.secretKeyRef)?1:0)+(has(self.configMapKeyRef)?1:0) == 1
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
              dueWithin:
                description: DueWithin is how long after run.time a run must have completed. Then it and the job are Late.
                maxLength: 32
                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                type: string
              history:
                description: History bounds the runs and the ledgers that are kept.
                properties:
                  completed:
                    description: Completed is how many completed runs are kept, of the operator's and of the commands'. Default 3.
                    format: int32
                    minimum: 0
                    type: integer
                  failed:
                    description: Failed is how many of its failed, stopped and abandoned runs are kept. Default 3.
                    format: int32
                    minimum: 0
                    type: integer
                  ledgerDays:
                    description: LedgerDays is how long they are remembered. Default 90.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  ledgers:
                    description: Ledgers is how many instances are remembered after their runs are gone. Default 100.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              listeners:
                description: Listeners act on the job's events, and on those of every step.
                items:
                  description: Listener acts on events. Its side effects happen at least once.
                  properties:
                    custom:
                      description: Custom calls a Go listener.
                      properties:
                        config:
                          description: Config is decoded into the component's configuration struct.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Name is the one that the component was registered under.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    events:
                      description: Events are the moments to act at. A custom listener defaults to all that it handles.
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
                          description: JSON sends an object with these keys as the body.
                          items:
                            description: NamedExpression gives a name to the value of an expression.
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
                          description: Method defaults to POST with a body and GET without.
                          enum:
                          - GET
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path is added to the connection's. Inserted values are escaped.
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
                          description: Message defaults to the item, or in a listener to the event.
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
                            description: Template is text in which $(expression) inserts a value.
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
                      description: SetExitCode gives the step (in afterStep) or the job (in afterJob) an exit code.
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
                            description: Statement is SQL text and the values of its placeholders.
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
                                description: Into stores the columns of the one row returned under these context keys.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                type: array
                              text:
                                description: Text is never templated. It uses the database's own placeholders.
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
                  - message: exactly one of the fields in [log setExitCode sql http mail custom] must be set
                    rule: (has(self.log)?1:0)+(has(self.setExitCode)?1:0)+(has(self.sql)?1:0)+(has(self.http)?1:0)+(has(self.mail)?1:0)+(has(self.custom)?1:0) == 1
                maxItems: 32
                type: array
              parameters:
                description: Parameters are the inputs that a run may give.
                items:
                  description: Parameter declares an input of the job.
                  properties:
                    default:
                      description: Default is used if the run gives no value. It may refer to run and to earlier parameters.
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
                      description: Identifying false keeps the parameter out of the instance's identity. Default true.
                      type: boolean
                    name:
                      description: Name is what expressions call it, as in params.day.
                      maxLength: 63
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    pattern:
                      description: Pattern is a regular expression that the whole value must match.
                      maxLength: 1024
                      type: string
                    required:
                      description: Required false lets a parameter without a default be left out, as null. Default true.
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
                  affinity:
                    description: Affinity draws the pod to, or keeps it from, nodes and other pods.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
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
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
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
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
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
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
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
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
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
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations go on the pod and its Job.
                    maxProperties: 64
                    type: object
                  env:
                    description: Env sets environment variables.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  default: ""
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  default: false
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  default: ""
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 256
                    type: array
                  envFrom:
                    description: EnvFrom sets a variable for each key of a Secret or ConfigMap.
                    items:
                      properties:
                        configMapRef:
                          properties:
                            name:
                              default: ""
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        prefix:
                          type: string
                        secretRef:
                          properties:
                            name:
                              default: ""
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    maxItems: 32
                    type: array
                  image:
                    description: Image is a runner image with the job's own Go components. Default the operator's.
                    maxLength: 1024
                    type: string
                  imagePullPolicy:
                    description: ImagePullPolicy says when the image is pulled.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecrets:
                    description: ImagePullSecrets hold the registry's credentials.
                    items:
                      properties:
                        name:
                          default: ""
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    maxItems: 16
                    type: array
                  injectRunner:
                    description: InjectRunner copies the runner into the image, which then need not contain Tranche.
                    type: boolean
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels go on the pod and its Job.
                    maxProperties: 64
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector confines the pod to nodes with these labels.
                    maxProperties: 64
                    type: object
                  priorityClassName:
                    description: PriorityClassName is the pod's priority.
                    maxLength: 253
                    type: string
                  recoveryLimit:
                    description: RecoveryLimit is how many pods in a row are replaced after being lost without making progress. Default 5.
                    format: int32
                    minimum: 0
                    type: integer
                  resources:
                    description: Resources are the runner's requests and limits. Default requests of 100m CPU and 192Mi.
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: SecurityContext says who the runner is. Unset, user, group and fsGroup are 65532, or OpenShift's choice.
                    properties:
                      fsGroup:
                        description: FSGroup is given the files of those volumes that support it, which makes them writable.
                        format: int64
                        minimum: 0
                        type: integer
                      runAsGroup:
                        description: RunAsGroup is its primary group.
                        format: int64
                        minimum: 0
                        type: integer
                      runAsUser:
                        description: RunAsUser is the runner's user, which cannot be root.
                        format: int64
                        minimum: 1
                        type: integer
                      supplementalGroups:
                        description: SupplementalGroups are its other groups.
                        items:
                          format: int64
                          type: integer
                        maxItems: 64
                        type: array
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName is the pod's identity. By default each execution gets one of its own.
                    maxLength: 253
                    type: string
                  startDeadlineSeconds:
                    description: StartDeadlineSeconds fails the run if a pod takes longer to start. Default 600.
                    format: int32
                    minimum: 1
                    type: integer
                  terminationGracePeriodSeconds:
                    description: TerminationGracePeriodSeconds is the time that a deleted or evicted runner has to reach a chunk boundary. Default 30.
                    format: int64
                    maximum: 86400
                    minimum: 1
                    type: integer
                  tolerations:
                    description: Tolerations let the pod run on tainted nodes.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    maxItems: 64
                    type: array
                  volumeMounts:
                    description: VolumeMounts place the volumes in the runner's file system.
                    items:
                      properties:
                        bindMountOptions:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    maxItems: 64
                    type: array
                  volumes:
                    description: Volumes are the pod's volumes.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              default: ext4
                              type: string
                            kind:
                              type: string
                            readOnly:
                              default: false
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  user:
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
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            mode:
                              format: int32
                              type: integer
                            sizeLimit:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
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
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            wwids:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              default: default
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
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
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            user:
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
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  podCertificate:
                                    properties:
                                      certificateChainPath:
                                        type: string
                                      credentialBundlePath:
                                        type: string
                                      keyPath:
                                        type: string
                                      keyType:
                                        type: string
                                      maxExpirationSeconds:
                                        format: int32
                                        type: integer
                                      signerName:
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                      userAnnotations:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    required:
                                    - keyType
                                    - signerName
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            user:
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
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                      user:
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
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              default: /etc/ceph/keyring
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            pool:
                              default: rbd
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              default: admin
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              default: xfs
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            sslEnabled:
                              type: boolean
                            storageMode:
                              default: ThinProvisioned
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  default: ""
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                type: object
              pools:
                description: Pools make a run wait until it has a slot in each.
                items:
                  description: Pool caps the runs that work at once under a name, in a namespace.
                  properties:
                    name:
                      description: Name is shared by the jobs that use the pool.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                      type: string
                    size:
                      description: Size is how many runs may work at once. If jobs disagree, the smallest holds.
                      format: int32
                      minimum: 1
                      type: integer
                  required:
                  - name
                  - size
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              restartable:
                description: |-
                  Restartable false refuses to resume a failed or stopped instance. A lost
                  pod is still recovered. Default true.
                type: boolean
              schedule:
                description: Schedule creates runs.
                properties:
                  catchUp:
                    description: CatchUp says which of the ticks that could not start on time still get a run. Default Latest.
                    enum:
                    - None
                    - Latest
                    - All
                    type: string
                  cron:
                    description: Cron has five fields as in Kubernetes, six as in Spring, or is a macro such as @daily.
                    maxLength: 256
                    minLength: 1
                    type: string
                  startingDeadlineSeconds:
                    description: StartingDeadlineSeconds gives up a tick that is later than this. Default 60 with catchUp None, else no limit.
                    format: int64
                    maximum: 31536000
                    minimum: 1
                    type: integer
                  suspend:
                    description: Suspend creates no runs until it is cleared. Those that exist go on.
                    type: boolean
                  timeZone:
                    description: TimeZone is an IANA name. It also decides run.date. Default UTC.
                    maxLength: 64
                    type: string
                required:
                - cron
                type: object
              state:
                description: State is carried between runs. It advances only when one completes.
                items:
                  description: StateVariable is a value that each completed run hands to the next.
                  properties:
                    initial:
                      description: Initial is the value until a run has completed.
                      maxLength: 1024
                      type: string
                    name:
                      description: Name is what expressions call it, as in state.mark.
                      maxLength: 63
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    next:
                      description: Next is evaluated when a run completes. Null keeps the value.
                      maxLength: 4096
                      minLength: 1
                      type: string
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
                  - initial
                  - name
                  - next
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              steps:
                description: Steps run in order, unless transitions say otherwise.
                items:
                  description: |-
                    Step is one node of a job's flow: a chunk step (reader and writers), a copy of tables, a
                    tasklet (sql, files, http, exec or custom), a wait, a container, a decider, a split or a job.
                  properties:
                    allowStartIfComplete:
                      description: AllowStartIfComplete runs the step again when the instance is restarted.
                      type: boolean
                    assert:
                      description: Assert fails the step, before any file is published, unless every rule holds.
                      items:
                        description: Rule is a condition that must hold.
                        properties:
                          message:
                            description: Message is reported if it does not hold. Default the rule itself.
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
                      description: ChunkSize is the exact number of items in a transaction. Unset, chunks are sized by time and bytes.
                      format: int32
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    concurrency:
                      description: Concurrency is how many copies of the processors work on a chunk at once. Items keep their order.
                      format: int32
                      maximum: 256
                      minimum: 1
                      type: integer
                    container:
                      description: Container runs any image.
                      properties:
                        args:
                          description: Args replace its arguments.
                          items:
                            description: Template is text in which $(expression) inserts a value.
                            maxLength: 4096
                            type: string
                          maxItems: 64
                          type: array
                        command:
                          description: Command replaces the image's entry point.
                          items:
                            description: Template is text in which $(expression) inserts a value.
                            maxLength: 4096
                            type: string
                          maxItems: 64
                          type: array
                        env:
                          description: Env adds variables to TRANCHE_PARAM_NAME, which holds each parameter.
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
                        image:
                          description: Image is what to run. It runs as the job's user, never as root.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        resources:
                          description: Resources replace those of the job's pod.
                          properties:
                            claims:
                              description: |-
                                Claims lists the names of resources, defined in spec.resourceClaims,
                                that are used by this container.

                                This field depends on the
                                DynamicResourceAllocation feature gate.

                                This field is immutable. It can only be set for containers.
                              items:
                                description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                                properties:
                                  name:
                                    description: |-
                                      Name must match the name of one entry in pod.spec.resourceClaims of
                                      the Pod where this field is used. It makes that resource available
                                      inside a container.
                                    type: string
                                  request:
                                    description: |-
                                      Request is the name chosen for a request in the referenced claim.
                                      If empty, everything from the claim is made available, otherwise
                                      only the result of this request.
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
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
                        workingDir:
                          description: WorkingDir replaces the image's.
                          maxLength: 1024
                          type: string
                      required:
                      - image
                      type: object
                    copyTables:
                      description: CopyTables copies the tables of a database.
                      properties:
                        except:
                          description: Except are patterns of tables to leave out.
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 1000
                          type: array
                        from:
                          description: From names the connection to read.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        mode:
                          description: Mode says what happens to the rows that a target table has. Default Replace; Changes follows PostgreSQL's log.
                          enum:
                          - Replace
                          - Upsert
                          - Changes
                          type: string
                        parallelism:
                          description: Parallelism is how many tables are copied at once. Default 4.
                          format: int32
                          maximum: 32
                          minimum: 1
                          type: integer
                        tables:
                          description: Tables are patterns, optionally with a schema, in which * is any text and ? any one character. Default *.
                          items:
                            maxLength: 256
                            type: string
                          maxItems: 1000
                          type: array
                        to:
                          description: To names the connection to write.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                      required:
                      - from
                      - to
                      type: object
                    custom:
                      description: Custom runs a Go tasklet.
                      properties:
                        config:
                          description: Config is decoded into the component's configuration struct.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Name is the one that the component was registered under.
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
                              description: Config is decoded into the component's configuration struct.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Name is the one that the component was registered under.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - custom
                      type: object
                    distinct:
                      description: Distinct keeps one record of each key.
                      properties:
                        keep:
                          description: Keep says which of them stays, in the order of the input. Default First.
                          enum:
                          - First
                          - Last
                          type: string
                        keys:
                          description: Keys are the fields that make two records the same.
                          items:
                            description: FieldName names a field of a record.
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                      required:
                      - keys
                      type: object
                    exec:
                      description: Exec runs a program.
                      properties:
                        command:
                          description: Command is the program and its arguments. No shell is involved.
                          items:
                            description: Template is text in which $(expression) inserts a value.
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
                        description: FileOperation deletes, moves or copies files. Repeating one is harmless.
                        properties:
                          connection:
                            description: Connection names a bucket. By default paths are on volumes.
                            maxLength: 63
                            pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                            type: string
                          copy:
                            description: Copy copies files. Each appears whole.
                            properties:
                              from:
                                description: From is a path or glob.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              to:
                                description: To is a file, or a directory if it ends with a slash.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              toConnection:
                                description: ToConnection names the bucket of to, if it is another.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              toVolume:
                                description: ToVolume says that to is on a volume, though from is in a bucket.
                                type: boolean
                            required:
                            - from
                            - to
                            type: object
                          delete:
                            description: Delete removes the files that match a path or glob.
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
                                description: To is a file, or a directory if it ends with a slash.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              toConnection:
                                description: ToConnection names the bucket of to, if it is another.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              toVolume:
                                description: ToVolume says that to is on a volume, though from is in a bucket.
                                type: boolean
                            required:
                            - from
                            - to
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of the fields in [delete move copy] must be set
                          rule: (has(self.delete)?1:0)+(has(self.move)?1:0)+(has(self.copy)?1:0) == 1
                      maxItems: 32
                      minItems: 1
                      type: array
                    groupBy:
                      description: GroupBy makes one item of the rows that have the same keys.
                      properties:
                        into:
                          description: Into is the item's field that lists the rows. Without it, no rows are held.
                          maxLength: 256
                          minLength: 1
                          type: string
                        keys:
                          description: Keys are the fields that the rows share, and that the item has.
                          items:
                            description: FieldName names a field of a record.
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                        totals:
                          description: Totals are the item's fields that sum up its rows.
                          items:
                            description: GroupTotal is computed over a group's rows. It passes over nulls, and is null if there is nothing else.
                            properties:
                              max:
                                description: Max is the value of which the greatest is kept.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              min:
                                description: Min is the value of which the least is kept.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              name:
                                description: Name is the field that receives it.
                                maxLength: 256
                                minLength: 1
                                type: string
                              sum:
                                description: Sum is the number to add for each row.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: exactly one of the fields in [sum min max] must be set
                              rule: (has(self.sum)?1:0)+(has(self.min)?1:0)+(has(self.max)?1:0) == 1
                          maxItems: 32
                          type: array
                      required:
                      - keys
                      type: object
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
                          description: JSON sends an object with these keys as the body.
                          items:
                            description: NamedExpression gives a name to the value of an expression.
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
                          description: Method defaults to POST with a body and GET without.
                          enum:
                          - GET
                          - POST
                          - PUT
                          - PATCH
                          - DELETE
                          type: string
                        path:
                          description: Path is added to the connection's. Inserted values are escaped.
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
                      description: Job runs another BatchJob of the namespace, in this job's pod.
                      properties:
                        name:
                          description: Name is the BatchJob to run.
                          maxLength: 52
                          minLength: 1
                          type: string
                        parameters:
                          description: Parameters are given to it, besides this job's own of the same names.
                          items:
                            description: NamedExpression gives a name to the value of an expression.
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
                    join:
                      description: Join gives each record the matching ones of a second reader.
                      properties:
                        into:
                          description: Into is the item's field for the matching record, or null.
                          maxLength: 256
                          minLength: 1
                          type: string
                        keys:
                          description: Keys are the fields that must be equal. Both readers have them.
                          items:
                            description: FieldName names a field of a record.
                            maxLength: 256
                            minLength: 1
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                        kind:
                          description: Kind says what becomes of records without a match. Left, the default, keeps the step's own; Inner keeps none; Full keeps both readers'.
                          enum:
                          - Inner
                          - Left
                          - Full
                          type: string
                        reader:
                          description: Reader is the second input. It has the fields of a step's reader.
                          properties:
                            amqp:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                idField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                idleTimeout:
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                prefetch:
                                  format: int32
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                                queue:
                                  maxLength: 4096
                                  type: string
                              required:
                              - connection
                              - queue
                              type: object
                            avro:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                              required:
                              - path
                              type: object
                            changes:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                ifTruncated:
                                  enum:
                                  - Fail
                                  - Ignore
                                  - Item
                                  type: string
                                operationField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                seen:
                                  properties:
                                    connection:
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                table:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - connection
                              - table
                              type: object
                            csv:
                              properties:
                                backslashes:
                                  type: boolean
                                comment:
                                  maxLength: 8
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                delimiter:
                                  maxLength: 8
                                  type: string
                                encoding:
                                  maxLength: 64
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                escapeFormulas:
                                  type: boolean
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                footerLines:
                                  format: int32
                                  maximum: 1000
                                  minimum: 0
                                  type: integer
                                header:
                                  type: boolean
                                layouts:
                                  items:
                                    properties:
                                      fields:
                                        items:
                                          properties:
                                            column:
                                              maxLength: 1024
                                              type: string
                                            default:
                                              maxLength: 1024
                                              type: string
                                            firstYear:
                                              format: int32
                                              minimum: 1
                                              type: integer
                                            format:
                                              maxLength: 64
                                              type: string
                                            name:
                                              maxLength: 256
                                              minLength: 1
                                              type: string
                                            required:
                                              type: boolean
                                            type:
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
                                      into:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      prefix:
                                        maxLength: 256
                                        type: string
                                    type: object
                                  maxItems: 64
                                  type: array
                                  x-kubernetes-list-type: atomic
                                multiline:
                                  type: boolean
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                                shortRows:
                                  type: boolean
                                skipLines:
                                  format: int32
                                  minimum: 0
                                  type: integer
                                span:
                                  properties:
                                    end:
                                      maxLength: 256
                                      type: string
                                    start:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  required:
                                  - start
                                  type: object
                                trailer:
                                  properties:
                                    count:
                                      maxLength: 32
                                      type: string
                                    extraLines:
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    prefix:
                                      maxLength: 256
                                      type: string
                                    sums:
                                      items:
                                        properties:
                                          column:
                                            maxLength: 32
                                            type: string
                                          field:
                                            maxLength: 256
                                            minLength: 1
                                            type: string
                                        required:
                                        - field
                                        type: object
                                      maxItems: 32
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                trim:
                                  type: boolean
                              required:
                              - path
                              type: object
                            custom:
                              properties:
                                config:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                name:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                              required:
                              - name
                              type: object
                            fixed:
                              properties:
                                comment:
                                  maxLength: 8
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                encoding:
                                  maxLength: 64
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      scale:
                                        format: int32
                                        maximum: 38
                                        minimum: -38
                                        type: integer
                                      sign:
                                        enum:
                                        - None
                                        - Trailing
                                        - Leading
                                        - TrailingSeparate
                                        - LeadingSeparate
                                        - TrailingASCII
                                        - LeadingASCII
                                        type: string
                                      type:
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
                                      usage:
                                        enum:
                                        - Zoned
                                        - Packed
                                        - Binary
                                        - Float
                                        - HexFloat
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  maxItems: 1000
                                  type: array
                                  x-kubernetes-list-type: atomic
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                footerLines:
                                  format: int32
                                  maximum: 1000
                                  minimum: 0
                                  type: integer
                                layouts:
                                  items:
                                    properties:
                                      fields:
                                        items:
                                          properties:
                                            column:
                                              maxLength: 1024
                                              type: string
                                            default:
                                              maxLength: 1024
                                              type: string
                                            firstYear:
                                              format: int32
                                              minimum: 1
                                              type: integer
                                            format:
                                              maxLength: 64
                                              type: string
                                            name:
                                              maxLength: 256
                                              minLength: 1
                                              type: string
                                            required:
                                              type: boolean
                                            scale:
                                              format: int32
                                              maximum: 38
                                              minimum: -38
                                              type: integer
                                            sign:
                                              enum:
                                              - None
                                              - Trailing
                                              - Leading
                                              - TrailingSeparate
                                              - LeadingSeparate
                                              - TrailingASCII
                                              - LeadingASCII
                                              type: string
                                            type:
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
                                            usage:
                                              enum:
                                              - Zoned
                                              - Packed
                                              - Binary
                                              - Float
                                              - HexFloat
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        maxItems: 1000
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      into:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      prefix:
                                        maxLength: 256
                                        type: string
                                    type: object
                                  maxItems: 64
                                  type: array
                                  x-kubernetes-list-type: atomic
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                                recordLength:
                                  format: int32
                                  maximum: 1048576
                                  minimum: 1
                                  type: integer
                                skipLines:
                                  format: int32
                                  minimum: 0
                                  type: integer
                                span:
                                  properties:
                                    end:
                                      maxLength: 256
                                      type: string
                                    start:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  required:
                                  - start
                                  type: object
                                trailer:
                                  properties:
                                    count:
                                      maxLength: 32
                                      type: string
                                    extraLines:
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    prefix:
                                      maxLength: 256
                                      type: string
                                    sums:
                                      items:
                                        properties:
                                          column:
                                            maxLength: 32
                                            type: string
                                          field:
                                            maxLength: 256
                                            minLength: 1
                                            type: string
                                        required:
                                        - field
                                        type: object
                                      maxItems: 32
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                unit:
                                  enum:
                                  - Characters
                                  - Bytes
                                  type: string
                              required:
                              - path
                              type: object
                            http:
                              properties:
                                at:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                endAtEmptyPage:
                                  type: boolean
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                headers:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      value:
                                        maxLength: 4096
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  maxItems: 64
                                  type: array
                                maxPages:
                                  format: int32
                                  minimum: 1
                                  type: integer
                                paging:
                                  properties:
                                    cursor:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    cursorHeader:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    first:
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    next:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    nextHeader:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    offset:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    page:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  type: object
                                  x-kubernetes-validations:
                                  - message: exactly one of the fields in [page offset next nextHeader] must be set
                                    rule: (has(self.page)?1:0)+(has(self.offset)?1:0)+(has(self.next)?1:0)+(has(self.nextHeader)?1:0) == 1
                                path:
                                  maxLength: 4096
                                  type: string
                                query:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      value:
                                        maxLength: 4096
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  maxItems: 64
                                  type: array
                                requestsPerMinute:
                                  format: int32
                                  minimum: 1
                                  type: integer
                                timeout:
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                              required:
                              - connection
                              - fields
                              type: object
                            jms:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                idField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                idleTimeout:
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                prefetch:
                                  format: int32
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                                queue:
                                  maxLength: 4096
                                  type: string
                              required:
                              - connection
                              - queue
                              type: object
                            json:
                              properties:
                                at:
                                  maxLength: 1024
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                encoding:
                                  maxLength: 64
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                              required:
                              - path
                              type: object
                            jsonl:
                              properties:
                                comment:
                                  maxLength: 8
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                encoding:
                                  maxLength: 64
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                footerLines:
                                  format: int32
                                  maximum: 1000
                                  minimum: 0
                                  type: integer
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                                skipLines:
                                  format: int32
                                  minimum: 0
                                  type: integer
                              required:
                              - path
                              type: object
                            kafka:
                              properties:
                                binary:
                                  items:
                                    enum:
                                    - Key
                                    - Value
                                    - Headers
                                    type: string
                                  maxItems: 3
                                  type: array
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                from:
                                  maxLength: 64
                                  type: string
                                group:
                                  maxLength: 249
                                  type: string
                                headersField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                keyField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                offsetField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                partitionField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                seen:
                                  properties:
                                    connection:
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                timeField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                tombstoneField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                topic:
                                  maxLength: 4096
                                  type: string
                              required:
                              - connection
                              - topic
                              type: object
                            list:
                              properties:
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 10000
                                  type: array
                              required:
                              - items
                              type: object
                            mongo:
                              properties:
                                collection:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: atomic
                                filter:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                keys:
                                  items:
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  maxItems: 16
                                  type: array
                                params:
                                  items:
                                    properties:
                                      expr:
                                        maxLength: 4096
                                        minLength: 1
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                    required:
                                    - expr
                                    - name
                                    type: object
                                  maxItems: 64
                                  type: array
                                projection:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - collection
                              - connection
                              - fields
                              type: object
                            neo4j:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                cypher:
                                  maxLength: 65536
                                  minLength: 1
                                  type: string
                                keys:
                                  items:
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                                params:
                                  items:
                                    properties:
                                      expr:
                                        maxLength: 4096
                                        minLength: 1
                                        type: string
                                      name:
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
                              - connection
                              - cypher
                              - keys
                              type: object
                            parquet:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                              required:
                              - path
                              type: object
                            redis:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                keyField:
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                pattern:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                type:
                                  enum:
                                  - String
                                  - Hash
                                  type: string
                              required:
                              - connection
                              - pattern
                              type: object
                            sql:
                              properties:
                                args:
                                  items:
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  maxItems: 256
                                  type: array
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                incremental:
                                  properties:
                                    cursor:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    from:
                                      maxLength: 64
                                      type: string
                                    lookBack:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                  required:
                                  - cursor
                                  type: object
                                keys:
                                  items:
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  maxItems: 16
                                  type: array
                                pageSize:
                                  format: int32
                                  maximum: 10000000
                                  minimum: 1
                                  type: integer
                                query:
                                  maxLength: 65536
                                  minLength: 1
                                  type: string
                              required:
                              - connection
                              - query
                              type: object
                            text:
                              properties:
                                comment:
                                  maxLength: 8
                                  type: string
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                encoding:
                                  maxLength: 64
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                footerLines:
                                  format: int32
                                  maximum: 1000
                                  minimum: 0
                                  type: integer
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pattern:
                                  maxLength: 4096
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                                skipLines:
                                  format: int32
                                  minimum: 0
                                  type: integer
                                span:
                                  properties:
                                    end:
                                      maxLength: 256
                                      type: string
                                    start:
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  required:
                                  - start
                                  type: object
                              required:
                              - path
                              type: object
                            xlsx:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                footerLines:
                                  format: int32
                                  maximum: 1000
                                  minimum: 0
                                  type: integer
                                header:
                                  type: boolean
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                                sheet:
                                  maxLength: 256
                                  type: string
                                skipLines:
                                  format: int32
                                  minimum: 0
                                  type: integer
                                trim:
                                  type: boolean
                              required:
                              - path
                              type: object
                            xml:
                              properties:
                                connection:
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                element:
                                  maxLength: 1024
                                  minLength: 1
                                  type: string
                                encoding:
                                  maxLength: 64
                                  type: string
                                entries:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                fields:
                                  items:
                                    properties:
                                      column:
                                        maxLength: 1024
                                        type: string
                                      default:
                                        maxLength: 1024
                                        type: string
                                      firstYear:
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      format:
                                        maxLength: 64
                                        type: string
                                      name:
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      required:
                                        type: boolean
                                      type:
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
                                files:
                                  properties:
                                    ifNone:
                                      enum:
                                      - Fail
                                      - Complete
                                      type: string
                                    minAge:
                                      maxLength: 32
                                      pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                      type: string
                                    moveTo:
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    onlyNew:
                                      type: boolean
                                    seen:
                                      properties:
                                        connection:
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                          type: string
                                        file:
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - file
                                      type: object
                                    snapshot:
                                      enum:
                                      - NewestFile
                                      - AllFiles
                                      type: string
                                  type: object
                                nullValues:
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 32
                                  type: array
                                numbers:
                                  properties:
                                    decimal:
                                      enum:
                                      - .
                                      - ','
                                      type: string
                                    thousands:
                                      enum:
                                      - .
                                      - ','
                                      - ''''
                                      - ' '
                                      type: string
                                  type: object
                                path:
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                pgp:
                                  minProperties: 1
                                  properties:
                                    decryptWith:
                                      maxLength: 4096
                                      type: string
                                    signedBy:
                                      items:
                                        maxLength: 4096
                                        type: string
                                      maxItems: 16
                                      minItems: 1
                                      type: array
                                  type: object
                                trim:
                                  type: boolean
                              required:
                              - element
                              - path
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: exactly one of the fields in [csv fixed text json jsonl xml xlsx parquet avro sql changes list mongo neo4j redis kafka amqp jms http custom] must be set
                            rule: (has(self.csv)?1:0)+(has(self.fixed)?1:0)+(has(self.text)?1:0)+(has(self.json)?1:0)+(has(self.jsonl)?1:0)+(has(self.xml)?1:0)+(has(self.xlsx)?1:0)+(has(self.parquet)?1:0)+(has(self.avro)?1:0)+(has(self.sql)?1:0)+(has(self.changes)?1:0)+(has(self.list)?1:0)+(has(self.mongo)?1:0)+(has(self.neo4j)?1:0)+(has(self.redis)?1:0)+(has(self.kafka)?1:0)+(has(self.amqp)?1:0)+(has(self.jms)?1:0)+(has(self.http)?1:0)+(has(self.custom)?1:0) == 1
                      required:
                      - into
                      - keys
                      - reader
                      type: object
                    listeners:
                      description: Listeners act on the step's events.
                      items:
                        description: Listener acts on events. Its side effects happen at least once.
                        properties:
                          custom:
                            description: Custom calls a Go listener.
                            properties:
                              config:
                                description: Config is decoded into the component's configuration struct.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name is the one that the component was registered under.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          events:
                            description: Events are the moments to act at. A custom listener defaults to all that it handles.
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
                                description: JSON sends an object with these keys as the body.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                                description: Method defaults to POST with a body and GET without.
                                enum:
                                - GET
                                - POST
                                - PUT
                                - PATCH
                                - DELETE
                                type: string
                              path:
                                description: Path is added to the connection's. Inserted values are escaped.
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
                                description: Message defaults to the item, or in a listener to the event.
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
                                  description: Template is text in which $(expression) inserts a value.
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
                            description: SetExitCode gives the step (in afterStep) or the job (in afterJob) an exit code.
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
                                  description: Statement is SQL text and the values of its placeholders.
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
                                      description: Into stores the columns of the one row returned under these context keys.
                                      items:
                                        description: FieldName names a field of a record.
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                      maxItems: 64
                                      type: array
                                    text:
                                      description: Text is never templated. It uses the database's own placeholders.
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
                        - message: exactly one of the fields in [log setExitCode sql http mail custom] must be set
                          rule: (has(self.log)?1:0)+(has(self.setExitCode)?1:0)+(has(self.sql)?1:0)+(has(self.http)?1:0)+(has(self.mail)?1:0)+(has(self.custom)?1:0) == 1
                      maxItems: 32
                      type: array
                    name:
                      description: Name is unique in the job, and part of the checkpoint's key.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                      type: string
                    partition:
                      description: Partition splits a chunk step or tasklet into parts that work at the same time.
                      properties:
                        custom:
                          description: Custom asks a Go component for the parts.
                          properties:
                            config:
                              description: Config is decoded into the component's configuration struct.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Name is the one that the component was registered under.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        files:
                          description: Files makes a part of each file that the reader's path matches.
                          type: object
                        lines:
                          description: Lines cuts the reader's file between records.
                          properties:
                            count:
                              description: Count is the most parts.
                              format: int32
                              maximum: 64
                              minimum: 1
                              type: integer
                          required:
                          - count
                          type: object
                        mode:
                          description: Mode says whether parts are goroutines of the runner, the default, or pods of their own.
                          enum:
                          - Local
                          - Pods
                          type: string
                        parallelism:
                          description: 'Parallelism is how many parts work at once: by default 4, and at most 32, or in pods by default 16.'
                          format: int32
                          maximum: 1000
                          minimum: 1
                          type: integer
                        range:
                          description: Range divides the rows of an sql reader by a key.
                          properties:
                            count:
                              description: Count is the most parts.
                              format: int32
                              maximum: 1000
                              minimum: 1
                              type: integer
                            key:
                              description: Key is a column of numbers, dates, timestamps or UUIDs, which must not change meanwhile.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - count
                          - key
                          type: object
                        topic:
                          description: Topic makes a part of each partition of a kafka reader's topic that has new messages.
                          type: object
                        values:
                          description: Values makes a part of each, which expressions see as step.partition.
                          items:
                            maxLength: 128
                            minLength: 1
                            type: string
                          maxItems: 1000
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [range files lines topic values custom] must be set
                        rule: (has(self.range)?1:0)+(has(self.files)?1:0)+(has(self.lines)?1:0)+(has(self.topic)?1:0)+(has(self.values)?1:0)+(has(self.custom)?1:0) == 1
                    processors:
                      description: Processors are applied to each item in order.
                      items:
                        description: Processor changes, filters or checks each item.
                        properties:
                          custom:
                            description: Custom passes the item to a Go component.
                            properties:
                              config:
                                description: Config is decoded into the component's configuration struct.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name is the one that the component was registered under.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          drop:
                            description: Drop removes fields.
                            items:
                              description: FieldName names a field of a record.
                              maxLength: 256
                              minLength: 1
                              type: string
                            maxItems: 1000
                            minItems: 1
                            type: array
                          exec:
                            description: Exec passes each chunk to a program.
                            properties:
                              command:
                                description: Command is the program and its arguments. No shell is involved.
                                items:
                                  description: Template is text in which $(expression) inserts a value.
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
                              fields:
                                description: Fields are those that the program adds or changes.
                                items:
                                  description: TypedName declares a field.
                                  properties:
                                    name:
                                      description: Name is the field's name.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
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
                              timeout:
                                description: Timeout is how long the program may take over a chunk. Default 5m.
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                            required:
                            - command
                            type: object
                          keep:
                            description: Keep counts the items for which it is false as filtered.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          lookup:
                            description: Lookup adds the columns of a query's row.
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
                              cache:
                                description: Cache is how many results are remembered across chunks. Default none.
                                format: int32
                                maximum: 10000000
                                minimum: 1
                                type: integer
                              connection:
                                description: Connection names the database.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              ifNone:
                                description: IfNone says what becomes of an item without a row. Default Reject, as a bad record.
                                enum:
                                - Reject
                                - Filter
                                - Keep
                                type: string
                              into:
                                description: Into is a field that receives all the rows, as a list.
                                maxLength: 256
                                minLength: 1
                                type: string
                              query:
                                description: Query is never templated. It uses the database's own placeholders.
                                maxLength: 65536
                                minLength: 1
                                type: string
                            required:
                            - connection
                            - query
                            type: object
                          rename:
                            description: Rename renames fields, all at once.
                            items:
                              description: Rename gives a field another name.
                              properties:
                                from:
                                  description: From is the old name.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                to:
                                  description: To is the new name.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - from
                              - to
                              type: object
                            maxItems: 1000
                            minItems: 1
                            type: array
                          set:
                            description: Set adds or replaces fields, in order; each sees the ones before it.
                            items:
                              description: NamedExpression gives a name to the value of an expression.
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
                            minItems: 1
                            type: array
                          validate:
                            description: Validate makes an item that breaks the rule a bad record.
                            properties:
                              message:
                                description: Message is reported if it does not hold. Default the rule itself.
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
                        - message: exactly one of the fields in [keep validate set drop rename lookup exec custom] must be set
                          rule: (has(self.keep)?1:0)+(has(self.validate)?1:0)+(has(self.set)?1:0)+(has(self.drop)?1:0)+(has(self.rename)?1:0)+(has(self.lookup)?1:0)+(has(self.exec)?1:0)+(has(self.custom)?1:0) == 1
                      maxItems: 32
                      type: array
                    promote:
                      description: Promote copies keys from the step's context to the job's.
                      properties:
                        exitCodes:
                          description: ExitCodes are patterns, one of which must match. Default COMPLETED*.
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
                        amqp:
                          description: AMQP drains a queue over AMQP 0-9-1.
                          properties:
                            connection:
                              description: Connection names the broker.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            fields:
                              description: Fields are read from a JSON body. Without them, the field body has its text.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            idField:
                              description: IDField receives the message's id.
                              maxLength: 256
                              minLength: 1
                              type: string
                            idleTimeout:
                              description: IdleTimeout without a message ends the step. Default 5s.
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                              type: string
                            prefetch:
                              description: Prefetch is the most messages held unacknowledged. Default 1000.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            queue:
                              description: Queue is the source.
                              maxLength: 4096
                              type: string
                          required:
                          - connection
                          - queue
                          type: object
                        avro:
                          description: Avro reads an Avro container file.
                          properties:
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                          required:
                          - path
                          type: object
                        changes:
                          description: Changes reads a PostgreSQL table once, and from then on its inserts, updates and deletes.
                          properties:
                            connection:
                              description: Connection names the database.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            ifTruncated:
                              description: IfTruncated says what a TRUNCATE does. Default Fail; Item gives one whose operation is truncate.
                              enum:
                              - Fail
                              - Ignore
                              - Item
                              type: string
                            operationField:
                              description: OperationField receives insert, update or delete. Default operation.
                              maxLength: 256
                              minLength: 1
                              type: string
                            seen:
                              description: Seen holds the position of a step that writes to no database. Default a hidden file among its output.
                              properties:
                                connection:
                                  description: Connection names a bucket.
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                file:
                                  description: File is the path.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                              required:
                              - file
                              type: object
                            table:
                              description: Table is the source, optionally with its schema.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - connection
                          - table
                          type: object
                        csv:
                          description: CSV reads delimited text.
                          properties:
                            backslashes:
                              description: Backslashes says that a quoted value writes a quote as \" and a backslash as \\.
                              type: boolean
                            comment:
                              description: Comment starts a line that is passed over. By default nothing does.
                              maxLength: 8
                              type: string
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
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
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            escapeFormulas:
                              description: EscapeFormulas takes off the apostrophe that the csv writer puts before a formula. Default true.
                              type: boolean
                            fields:
                              description: |-
                                Fields are matched to the header by name, or to the columns in order if
                                there is no header. Omit them to read every column as a string.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            footerLines:
                              description: |-
                                FooterLines is the number of physical lines to leave out at the end, not
                                counting blank ones after them. If it is unset, a last row of totals is refused.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            header:
                              description: Header says whether a row names the columns. Default true.
                              type: boolean
                            layouts:
                              description: Layouts take the place of fields and header in a file with several kinds of line.
                              items:
                                description: Layout describes the lines that start with one prefix.
                                properties:
                                  fields:
                                    description: Fields are the line's values. Without any, the line is passed over.
                                    items:
                                      description: Field declares one field of the records that a reader yields.
                                      properties:
                                        column:
                                          description: Column is the field's name in the input, if it differs.
                                          maxLength: 1024
                                          type: string
                                        default:
                                          description: Default stands in for an empty value.
                                          maxLength: 1024
                                          type: string
                                        firstYear:
                                          description: FirstYear is the earliest year that yy means.
                                          format: int32
                                          minimum: 1
                                          type: integer
                                        format:
                                          description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                          maxLength: 64
                                          type: string
                                        name:
                                          description: Name is what expressions and writers call the field.
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        required:
                                          description: Required makes an empty value that record's error.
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
                                  into:
                                    description: Into gathers such lines of a span in a list of this name.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  prefix:
                                    description: Prefix starts such a line; in csv it is the first cell. Omit it for all other lines.
                                    maxLength: 256
                                    type: string
                                type: object
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            multiline:
                              description: |-
                                Multiline says whether a quoted value may span lines. By default it may,
                                unless those lines look like rows between two stray quotes.
                              type: boolean
                            nullValues:
                              description: NullValues are cell texts that stand for null unless they are quoted, such as NULL or n/a.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: |-
                                Path is the file to read, or a pattern such as in/*.csv whose files are
                                read in the order of their names.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                            shortRows:
                              description: ShortRows reads the cells that a row lacks at its end as empty. By default such a row is bad if a field reads them.
                              type: boolean
                            skipLines:
                              description: SkipLines is the number of physical lines to pass over first, blank ones included.
                              format: int32
                              minimum: 0
                              type: integer
                            span:
                              description: Span makes one record of several lines.
                              properties:
                                end:
                                  description: End is the prefix of the last line. By default the next start ends a record.
                                  maxLength: 256
                                  type: string
                                start:
                                  description: Start is the prefix of the first line.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - start
                              type: object
                            trailer:
                              description: Trailer is a last line of control figures.
                              properties:
                                count:
                                  description: Count is the column that holds the number of records, such as "#2" or 2-9.
                                  maxLength: 32
                                  type: string
                                extraLines:
                                  description: ExtraLines is how many other lines that number includes, such as the header and the trailer.
                                  format: int32
                                  minimum: 0
                                  type: integer
                                prefix:
                                  description: Prefix starts the line; in csv it is the first cell.
                                  maxLength: 256
                                  type: string
                                sums:
                                  description: Sums are the totals that it holds.
                                  items:
                                    description: ControlSum is a total in a trailer.
                                    properties:
                                      column:
                                        description: Column holds the total. Default the field's own.
                                        maxLength: 32
                                        type: string
                                      field:
                                        description: Field is what is added up.
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                    required:
                                    - field
                                    type: object
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            trim:
                              description: Trim removes the spaces around strings.
                              type: boolean
                          required:
                          - path
                          type: object
                        custom:
                          description: Custom reads from a Go component.
                          properties:
                            config:
                              description: Config is decoded into the component's configuration struct.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Name is the one that the component was registered under.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        fixed:
                          description: Fixed reads lines whose fields have positions.
                          properties:
                            comment:
                              description: Comment starts a line that is passed over.
                              maxLength: 8
                              type: string
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            encoding:
                              description: Encoding is the character set. Default UTF-8.
                              maxLength: 64
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
                                    type: boolean
                                  scale:
                                    description: Scale is how many digits follow a point that is left out.
                                    format: int32
                                    maximum: 38
                                    minimum: -38
                                    type: integer
                                  sign:
                                    description: Sign says where a Zoned number has it, by default Trailing. None is unsigned.
                                    enum:
                                    - None
                                    - Trailing
                                    - Leading
                                    - TrailingSeparate
                                    - LeadingSeparate
                                    - TrailingASCII
                                    - LeadingASCII
                                    type: string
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
                                  usage:
                                    description: Usage is how a mainframe stores the number. By default it is text.
                                    enum:
                                    - Zoned
                                    - Packed
                                    - Binary
                                    - Float
                                    - HexFloat
                                    type: string
                                required:
                                - name
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            footerLines:
                              description: FooterLines is the number of lines to leave out at the end. If it is unset, fixed refuses a last line of totals.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            layouts:
                              description: Layouts take the place of fields in a file with several kinds of line.
                              items:
                                description: Layout describes the lines that start with one prefix.
                                properties:
                                  fields:
                                    description: Fields are the line's values. Without any, the line is passed over.
                                    items:
                                      description: Field declares one field of the records that a reader yields.
                                      properties:
                                        column:
                                          description: Column is the field's name in the input, if it differs.
                                          maxLength: 1024
                                          type: string
                                        default:
                                          description: Default stands in for an empty value.
                                          maxLength: 1024
                                          type: string
                                        firstYear:
                                          description: FirstYear is the earliest year that yy means.
                                          format: int32
                                          minimum: 1
                                          type: integer
                                        format:
                                          description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                          maxLength: 64
                                          type: string
                                        name:
                                          description: Name is what expressions and writers call the field.
                                          maxLength: 256
                                          minLength: 1
                                          type: string
                                        required:
                                          description: Required makes an empty value that record's error.
                                          type: boolean
                                        scale:
                                          description: Scale is how many digits follow a point that is left out.
                                          format: int32
                                          maximum: 38
                                          minimum: -38
                                          type: integer
                                        sign:
                                          description: Sign says where a Zoned number has it, by default Trailing. None is unsigned.
                                          enum:
                                          - None
                                          - Trailing
                                          - Leading
                                          - TrailingSeparate
                                          - LeadingSeparate
                                          - TrailingASCII
                                          - LeadingASCII
                                          type: string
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
                                        usage:
                                          description: Usage is how a mainframe stores the number. By default it is text.
                                          enum:
                                          - Zoned
                                          - Packed
                                          - Binary
                                          - Float
                                          - HexFloat
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    maxItems: 1000
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  into:
                                    description: Into gathers such lines of a span in a list of this name.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  prefix:
                                    description: Prefix starts such a line; in csv it is the first cell. Omit it for all other lines.
                                    maxLength: 256
                                    type: string
                                type: object
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                            recordLength:
                              description: RecordLength is the bytes of each record, in a file without line ends. Positions then count bytes.
                              format: int32
                              maximum: 1048576
                              minimum: 1
                              type: integer
                            skipLines:
                              description: SkipLines is the number of lines to pass over first.
                              format: int32
                              minimum: 0
                              type: integer
                            span:
                              description: Span makes one record of several lines.
                              properties:
                                end:
                                  description: End is the prefix of the last line. By default the next start ends a record.
                                  maxLength: 256
                                  type: string
                                start:
                                  description: Start is the prefix of the first line.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - start
                              type: object
                            trailer:
                              description: Trailer is a last line of control figures.
                              properties:
                                count:
                                  description: Count is the column that holds the number of records, such as "#2" or 2-9.
                                  maxLength: 32
                                  type: string
                                extraLines:
                                  description: ExtraLines is how many other lines that number includes, such as the header and the trailer.
                                  format: int32
                                  minimum: 0
                                  type: integer
                                prefix:
                                  description: Prefix starts the line; in csv it is the first cell.
                                  maxLength: 256
                                  type: string
                                sums:
                                  description: Sums are the totals that it holds.
                                  items:
                                    description: ControlSum is a total in a trailer.
                                    properties:
                                      column:
                                        description: Column holds the total. Default the field's own.
                                        maxLength: 32
                                        type: string
                                      field:
                                        description: Field is what is added up.
                                        maxLength: 256
                                        minLength: 1
                                        type: string
                                    required:
                                    - field
                                    type: object
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            unit:
                              description: Unit is what positions count. By default it is characters, and a file that is padded by bytes is refused.
                              enum:
                              - Characters
                              - Bytes
                              type: string
                          required:
                          - path
                          type: object
                        http:
                          description: HTTP reads the pages of a JSON API.
                          properties:
                            at:
                              description: At is the array's place, such as data.orders. Default the whole reply.
                              maxLength: 256
                              minLength: 1
                              type: string
                            connection:
                              description: Connection gives the base URL and any credentials.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            endAtEmptyPage:
                              description: EndAtEmptyPage ends it at the first page without items, whatever that announces.
                              type: boolean
                            fields:
                              description: Fields are read from each object. A column may be a dotted path.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            headers:
                              description: Headers are sent with each request.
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
                            maxPages:
                              description: MaxPages ends the reading after that many, whatever the replies announce.
                              format: int32
                              minimum: 1
                              type: integer
                            paging:
                              description: Paging finds the next page. Default the Link header.
                              properties:
                                cursor:
                                  description: Cursor is the query parameter that takes next, if that is no URL.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                cursorHeader:
                                  description: CursorHeader is the request's header that takes it instead.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                first:
                                  description: First is the first page's number, or item's offset. Default 1, or 0.
                                  format: int32
                                  minimum: 0
                                  type: integer
                                next:
                                  description: Next is the place in a reply of the next page's URL or cursor.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                nextHeader:
                                  description: NextHeader is the reply's header that holds it instead.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                offset:
                                  description: Offset is the query parameter that counts items.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                page:
                                  description: Page is the query parameter that numbers pages.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: exactly one of the fields in [page offset next nextHeader] must be set
                                rule: (has(self.page)?1:0)+(has(self.offset)?1:0)+(has(self.next)?1:0)+(has(self.nextHeader)?1:0) == 1
                            path:
                              description: Path is added to the connection's.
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
                            requestsPerMinute:
                              description: RequestsPerMinute spaces requests evenly. Default no limit.
                              format: int32
                              minimum: 1
                              type: integer
                            timeout:
                              description: Timeout bounds each request. Default 30s.
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                              type: string
                          required:
                          - connection
                          - fields
                          type: object
                        jms:
                          description: JMS drains a JMS queue over AMQP 1.0.
                          properties:
                            connection:
                              description: Connection names the broker.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            fields:
                              description: Fields are read from a JSON body. Without them, the field body has its text.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            idField:
                              description: IDField receives the message's id.
                              maxLength: 256
                              minLength: 1
                              type: string
                            idleTimeout:
                              description: IdleTimeout without a message ends the step. Default 5s.
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                              type: string
                            prefetch:
                              description: Prefetch is the most messages held unacknowledged. Default 1000.
                              format: int32
                              maximum: 65535
                              minimum: 1
                              type: integer
                            queue:
                              description: Queue is the source.
                              maxLength: 4096
                              type: string
                          required:
                          - connection
                          - queue
                          type: object
                        json:
                          description: JSON reads an array.
                          properties:
                            at:
                              description: At is the array's place, such as data.orders. By default it is the whole file.
                              maxLength: 1024
                              type: string
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            encoding:
                              description: Encoding is the character set. Default UTF-8.
                              maxLength: 64
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                          required:
                          - path
                          type: object
                        jsonl:
                          description: JSONL reads one object a line.
                          properties:
                            comment:
                              description: Comment starts a line that is passed over.
                              maxLength: 8
                              type: string
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            encoding:
                              description: Encoding is the character set. Default UTF-8.
                              maxLength: 64
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            footerLines:
                              description: FooterLines is the number of lines to leave out at the end. If it is unset, fixed refuses a last line of totals.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                            skipLines:
                              description: SkipLines is the number of lines to pass over first.
                              format: int32
                              minimum: 0
                              type: integer
                          required:
                          - path
                          type: object
                        kafka:
                          description: Kafka reads the messages that have come since the last run.
                          properties:
                            binary:
                              description: Binary lists what is bytes and not text.
                              items:
                                enum:
                                - Key
                                - Value
                                - Headers
                                type: string
                              maxItems: 3
                              type: array
                            connection:
                              description: Connection names the cluster.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            fields:
                              description: Fields are read from a JSON value. Without them, the field body has its text.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            from:
                              description: From is the time at which to begin. Default the oldest message.
                              maxLength: 64
                              type: string
                            group:
                              description: Group is the consumer group that shows the lag. Default tranche.NAMESPACE.JOB.STEP.
                              maxLength: 249
                              type: string
                            headersField:
                              description: HeadersField receives an object of its headers.
                              maxLength: 256
                              minLength: 1
                              type: string
                            keyField:
                              description: KeyField receives the message's key.
                              maxLength: 256
                              minLength: 1
                              type: string
                            offsetField:
                              description: OffsetField receives its offset.
                              maxLength: 256
                              minLength: 1
                              type: string
                            partitionField:
                              description: PartitionField receives its partition's number.
                              maxLength: 256
                              minLength: 1
                              type: string
                            seen:
                              description: Seen holds the position of a step that writes to no database. Default a hidden file among its output.
                              properties:
                                connection:
                                  description: Connection names a bucket.
                                  maxLength: 63
                                  pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                  type: string
                                file:
                                  description: File is the path.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                              required:
                              - file
                              type: object
                            timeField:
                              description: TimeField receives its timestamp.
                              maxLength: 256
                              minLength: 1
                              type: string
                            tombstoneField:
                              description: TombstoneField receives whether it has no value.
                              maxLength: 256
                              minLength: 1
                              type: string
                            topic:
                              description: Topic is the source.
                              maxLength: 4096
                              type: string
                          required:
                          - connection
                          - topic
                          type: object
                        list:
                          description: List reads items written in the manifest.
                          properties:
                            fields:
                              description: Fields declare types and order. By default they follow from the items.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                              description: Items are the records. Quote decimals, as YAML numbers pass through a float.
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 10000
                              type: array
                          required:
                          - items
                          type: object
                        mongo:
                          description: Mongo reads a MongoDB collection.
                          properties:
                            collection:
                              description: Collection is the source.
                              maxLength: 256
                              minLength: 1
                              type: string
                            connection:
                              description: Connection names the server and database.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            fields:
                              description: Fields are read from each object. A column may be a dotted path.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            filter:
                              description: 'Filter is a query in Extended JSON. {$param: NAME} stands for a value of params.'
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            keys:
                              description: Keys give the order, with _id after them.
                              items:
                                description: FieldName names a field of a record.
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                            params:
                              description: Params are values for the filter.
                              items:
                                description: NamedExpression gives a name to the value of an expression.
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
                            projection:
                              description: Projection shapes documents on the server. Default what fields need.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - collection
                          - connection
                          - fields
                          type: object
                        neo4j:
                          description: Neo4j reads the rows of a Cypher query.
                          properties:
                            connection:
                              description: Connection names the server and database.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            cypher:
                              description: Cypher is never templated.
                              maxLength: 65536
                              minLength: 1
                              type: string
                            keys:
                              description: Keys are columns that are unique together, by which rows are ordered and resumed.
                              items:
                                description: FieldName names a field of a record.
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 16
                              minItems: 1
                              type: array
                            params:
                              description: Params are the values of $NAME.
                              items:
                                description: NamedExpression gives a name to the value of an expression.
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
                          - connection
                          - cypher
                          - keys
                          type: object
                        parquet:
                          description: Parquet reads a Parquet file.
                          properties:
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                          required:
                          - path
                          type: object
                        redis:
                          description: Redis scans the keys of Redis or Valkey.
                          properties:
                            connection:
                              description: Connection names the server.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            fields:
                              description: Fields are read from JSON or a hash. Without them, the field value has it all.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            keyField:
                              description: KeyField receives the key. Default key.
                              maxLength: 256
                              minLength: 1
                              type: string
                            pattern:
                              description: Pattern selects the keys, as in price:*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            type:
                              description: Type defaults to String.
                              enum:
                              - String
                              - Hash
                              type: string
                          required:
                          - connection
                          - pattern
                          type: object
                        sql:
                          description: SQL reads the rows of a query.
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
                            connection:
                              description: Connection names the database.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            incremental:
                              description: Incremental reads only the rows that have changed since the last run. It needs keys.
                              properties:
                                cursor:
                                  description: Cursor is a column whose time or number grows when a row is written.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                from:
                                  description: From is the least cursor value to read. A new value makes the next run begin again there.
                                  maxLength: 64
                                  type: string
                                lookBack:
                                  description: LookBack is how late a row may appear. Default 5m; PostgreSQL needs none for its own clock and sequences.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                seen:
                                  description: Seen holds the position of a step that writes to no database. Default a hidden file among its output.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                              required:
                              - cursor
                              type: object
                            keys:
                              description: Keys are columns that are unique together, by which rows are ordered, paged and resumed.
                              items:
                                description: FieldName names a field of a record.
                                maxLength: 256
                                minLength: 1
                                type: string
                              maxItems: 16
                              type: array
                            pageSize:
                              description: PageSize is the most rows fetched at once. Default as many as fit in 5 MB.
                              format: int32
                              maximum: 10000000
                              minimum: 1
                              type: integer
                            query:
                              description: Query is never templated. It uses the database's own placeholders.
                              maxLength: 65536
                              minLength: 1
                              type: string
                          required:
                          - connection
                          - query
                          type: object
                        text:
                          description: Text reads lines whole, or by a pattern.
                          properties:
                            comment:
                              description: Comment starts a line that is passed over.
                              maxLength: 8
                              type: string
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            encoding:
                              description: Encoding is the character set. Default UTF-8.
                              maxLength: 64
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            footerLines:
                              description: FooterLines is the number of lines to leave out at the end. If it is unset, fixed refuses a last line of totals.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pattern:
                              description: Pattern is a regular expression whose named groups are the columns.
                              maxLength: 4096
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                            skipLines:
                              description: SkipLines is the number of lines to pass over first.
                              format: int32
                              minimum: 0
                              type: integer
                            span:
                              description: Span makes one record of several lines.
                              properties:
                                end:
                                  description: End is the prefix of the last line. By default the next start ends a record.
                                  maxLength: 256
                                  type: string
                                start:
                                  description: Start is the prefix of the first line.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - start
                              type: object
                          required:
                          - path
                          type: object
                        xlsx:
                          description: XLSX reads a sheet of a workbook.
                          properties:
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            footerLines:
                              description: FooterLines is the number of rows to leave out at the end. If it is unset, a last row of totals is refused.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            header:
                              description: Header says whether a row names the columns. Default true.
                              type: boolean
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                            sheet:
                              description: Sheet is the sheet's name. Default the first visible one.
                              maxLength: 256
                              type: string
                            skipLines:
                              description: SkipLines is the number of rows to pass over first.
                              format: int32
                              minimum: 0
                              type: integer
                            trim:
                              description: Trim removes the spaces around strings.
                              type: boolean
                          required:
                          - path
                          type: object
                        xml:
                          description: XML reads the elements of one name.
                          properties:
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            element:
                              description: Element names a record, as trade, trades/trade or {namespace}trade.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            encoding:
                              description: Encoding is the character set. By default it is the declared one.
                              maxLength: 64
                              type: string
                            entries:
                              description: Entries is a pattern for the files to read in a zip archive. Default all.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            fields:
                              description: Fields are the values to read.
                              items:
                                description: Field declares one field of the records that a reader yields.
                                properties:
                                  column:
                                    description: Column is the field's name in the input, if it differs.
                                    maxLength: 1024
                                    type: string
                                  default:
                                    description: Default stands in for an empty value.
                                    maxLength: 1024
                                    type: string
                                  firstYear:
                                    description: FirstYear is the earliest year that yy means.
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  format:
                                    description: Format is the pattern of a date or timestamp, such as dd.MM.yyyy.
                                    maxLength: 64
                                    type: string
                                  name:
                                    description: Name is what expressions and writers call the field.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  required:
                                    description: Required makes an empty value that record's error.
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
                            files:
                              description: Files makes the path a drop folder.
                              properties:
                                ifNone:
                                  description: IfNone is how the step ends without a file. Default Fail.
                                  enum:
                                  - Fail
                                  - Complete
                                  type: string
                                minAge:
                                  description: MinAge leaves out files that changed more recently. Default a short wait for each new file to settle.
                                  maxLength: 32
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                  type: string
                                moveTo:
                                  description: MoveTo is the directory for files whose items have been committed.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                onlyNew:
                                  description: OnlyNew leaves out the files that earlier runs have read.
                                  type: boolean
                                seen:
                                  description: Seen is the record of files read, in a step that writes to no database. Default a hidden file in the folder.
                                  properties:
                                    connection:
                                      description: Connection names a bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    file:
                                      description: File is the path.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                  required:
                                  - file
                                  type: object
                                snapshot:
                                  description: 'Snapshot is what replaces a table under mode: Replace. By default, two new files fail the step.'
                                  enum:
                                  - NewestFile
                                  - AllFiles
                                  type: string
                              type: object
                            nullValues:
                              description: NullValues are texts that stand for null.
                              items:
                                maxLength: 64
                                type: string
                              maxItems: 32
                              type: array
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
                                  description: Thousands is the mark between groups of digits.
                                  enum:
                                  - .
                                  - ','
                                  - ''''
                                  - ' '
                                  type: string
                              type: object
                            path:
                              description: Path is a file, or a pattern such as in/*.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            pgp:
                              description: PGP decrypts and verifies each file.
                              minProperties: 1
                              properties:
                                decryptWith:
                                  description: DecryptWith is the file of your secret key.
                                  maxLength: 4096
                                  type: string
                                signedBy:
                                  description: SignedBy are files of public keys, one of which must have signed.
                                  items:
                                    description: Template is text in which $(expression) inserts a value.
                                    maxLength: 4096
                                    type: string
                                  maxItems: 16
                                  minItems: 1
                                  type: array
                              type: object
                            trim:
                              description: Trim removes the spaces around strings.
                              type: boolean
                          required:
                          - element
                          - path
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [csv fixed text json jsonl xml xlsx parquet avro sql changes list mongo neo4j redis kafka amqp jms http custom] must be set
                        rule: (has(self.csv)?1:0)+(has(self.fixed)?1:0)+(has(self.text)?1:0)+(has(self.json)?1:0)+(has(self.jsonl)?1:0)+(has(self.xml)?1:0)+(has(self.xlsx)?1:0)+(has(self.parquet)?1:0)+(has(self.avro)?1:0)+(has(self.sql)?1:0)+(has(self.changes)?1:0)+(has(self.list)?1:0)+(has(self.mongo)?1:0)+(has(self.neo4j)?1:0)+(has(self.redis)?1:0)+(has(self.kafka)?1:0)+(has(self.amqp)?1:0)+(has(self.jms)?1:0)+(has(self.http)?1:0)+(has(self.custom)?1:0) == 1
                    retry:
                      description: Retry says how errors are tried again.
                      properties:
                        backoff:
                          description: Backoff is the first wait, which doubles each time. Default 500ms.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                        errors:
                          description: 'Errors says which are retried. Default Transient: lost connections, deadlocks and the like.'
                          enum:
                          - Transient
                          - All
                          type: string
                        maxAttempts:
                          description: MaxAttempts counts all tries, the first included. Default 6.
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
                          description: Limit is the number of skips allowed over the instance, in all phases together. -1 means no limit.
                          format: int64
                          minimum: -1
                          type: integer
                        rejects:
                          description: Rejects receives the skipped records.
                          properties:
                            connection:
                              description: Connection names a bucket or SFTP server. Default a volume.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                              type: string
                            path:
                              description: |-
                                Path is the file to write. It appears when the step ends, even in
                                failure. If nothing was skipped there is no file, and an old one is renamed.
                              maxLength: 4096
                              minLength: 1
                              type: string
                          required:
                          - path
                          type: object
                      required:
                      - limit
                      type: object
                    sort:
                      description: Sort orders the items by these fields. Those that are equal keep their order.
                      items:
                        description: SortKey is a field to sort by.
                        properties:
                          field:
                            description: Field is its name.
                            maxLength: 256
                            minLength: 1
                            type: string
                          order:
                            description: Order defaults to Ascending. Nulls come last in both.
                            enum:
                            - Ascending
                            - Descending
                            type: string
                        required:
                        - field
                        type: object
                      maxItems: 32
                      minItems: 1
                      type: array
                    split:
                      description: Split runs branches at the same time and waits for all of them.
                      items:
                        description: Branch is one flow of a split.
                        properties:
                          steps:
                            description: Steps run in this order, and only as part of the branch.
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
                          description: Repeat runs the statements again, in a new transaction each time, until they change no rows.
                          type: boolean
                        statements:
                          description: Statements run in order.
                          items:
                            description: Statement is SQL text and the values of its placeholders.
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
                                description: Into stores the columns of the one row returned under these context keys.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                type: array
                              text:
                                description: Text is never templated. It uses the database's own placeholders.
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
                      description: StartLimit caps the step's starts over the instance. Recoveries do not count.
                      format: int32
                      minimum: 1
                      type: integer
                    totals:
                      description: Totals are sums over the items written, which commit with them.
                      items:
                        description: Total adds up a number over the items that a step writes.
                        properties:
                          name:
                            description: Name is what expressions call it, as in step.totals.amount.
                            maxLength: 256
                            minLength: 1
                            type: string
                          sum:
                            description: Sum is the number to add for each item. Null adds nothing.
                            maxLength: 4096
                            minLength: 1
                            type: string
                        required:
                        - name
                        - sum
                        type: object
                      maxItems: 32
                      type: array
                    transitions:
                      description: Transitions route on the exit code. Without any, the next step follows a success.
                      items:
                        description: Transition says what follows an exit code. The most specific pattern wins.
                        properties:
                          end:
                            description: End ends the flow.
                            enum:
                            - Complete
                            - Fail
                            - Stop
                            type: string
                          exitCode:
                            description: ExitCode is a pattern in which * is any text and ? any one character.
                            maxLength: 128
                            minLength: 1
                            type: string
                          jobExitCode:
                            description: JobExitCode is the job's exit code at this end.
                            maxLength: 128
                            type: string
                          to:
                            description: 'To is the next step or, with end: Stop, where a restart continues.'
                            maxLength: 63
                            pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                            type: string
                        required:
                        - exitCode
                        type: object
                        x-kubernetes-validations:
                        - message: 'give either to or end; only end: Stop takes both'
                          rule: 'has(self.end) ? (self.end == ''Stop'' || !has(self.to)) : has(self.to)'
                      maxItems: 32
                      type: array
                    waitFor:
                      description: WaitFor waits for a file or a row.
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
                        connection:
                          description: Connection names the database, bucket or SFTP server. Default a volume.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                          type: string
                        interval:
                          description: Interval is the pause between looks. Default 10s.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                        path:
                          description: Path is a file or glob.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        query:
                          description: Query is a SELECT. A row of only NULL, false and zero does not count.
                          maxLength: 65536
                          minLength: 1
                          type: string
                        timeout:
                          description: Timeout fails the step with the exit code TIMEOUT.
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                          type: string
                      required:
                      - timeout
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [path query] must be set
                        rule: (has(self.path)?1:0)+(has(self.query)?1:0) == 1
                    writers:
                      description: Writers each get the items that the processors keep.
                      items:
                        description: Writer is a target of a chunk step.
                        properties:
                          amqp:
                            description: AMQP publishes over AMQP 0-9-1.
                            properties:
                              connection:
                                description: Connection names the broker.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              exchange:
                                description: Exchange defaults to the one that routes to the queue named by routingKey.
                                maxLength: 4096
                                type: string
                              fields:
                                description: Fields make up a JSON body. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              headers:
                                description: Headers are the message's own properties.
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
                              id:
                                description: ID is the message's id. Default a digest that a repeat shares.
                                maxLength: 4096
                                type: string
                              routingKey:
                                description: RoutingKey must lead to a queue.
                                maxLength: 4096
                                type: string
                              text:
                                description: Text is the body, in place of JSON.
                                maxLength: 4096
                                type: string
                            required:
                            - connection
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [fields text] may be set
                              rule: (has(self.fields)?1:0)+(has(self.text)?1:0) <= 1
                          avro:
                            description: Avro writes an Avro container file.
                            properties:
                              compression:
                                description: Compression defaults to Snappy.
                                enum:
                                - Deflate
                                - Snappy
                                - Zstd
                                - None
                                type: string
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are the columns, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                              types:
                                description: Types fix the types of columns. By default those follow the fields.
                                items:
                                  description: ColumnType fixes the type of a column. An item that it cannot hold is bad.
                                  properties:
                                    name:
                                      description: Name is a field, or a path such as lines.price.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    precision:
                                      description: Precision is the number of a decimal's digits.
                                      format: int32
                                      maximum: 76
                                      minimum: 1
                                      type: integer
                                    scale:
                                      description: Scale is how many of those follow the point.
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    type:
                                      description: Type is what values are converted to. With precision it is decimal.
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
                            required:
                            - path
                            type: object
                          csv:
                            description: CSV writes a delimited file.
                            properties:
                              byteOrderMark:
                                description: ByteOrderMark begins the file with the mark by which Excel knows UTF-8.
                                type: boolean
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              delimiter:
                                description: Delimiter separates fields. Default comma.
                                maxLength: 8
                                type: string
                              encoding:
                                description: Encoding is the character set. An item with a character that it lacks is bad. Default UTF-8.
                                maxLength: 64
                                type: string
                              escapeFormulas:
                                description: |-
                                  EscapeFormulas puts an apostrophe before text that a spreadsheet would
                                  run, which the csv reader takes off again. Default true.
                                type: boolean
                              fields:
                                description: Fields are the columns, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              footer:
                                description: Footer holds the cells of a last row.
                                items:
                                  description: Expression is a CEL expression.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              header:
                                description: Header says whether the first row names the columns. Default true.
                                type: boolean
                              lineEnd:
                                description: LineEnd defaults to LF.
                                enum:
                                - LF
                                - CRLF
                                - None
                                type: string
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              nullValue:
                                description: NullValue is written for null, and a string that equals it is quoted. Default an empty cell.
                                maxLength: 64
                                type: string
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                              quoteAll:
                                description: QuoteAll puts every cell but a null in quotes.
                                type: boolean
                            required:
                            - path
                            type: object
                          custom:
                            description: Custom writes to a Go component.
                            properties:
                              config:
                                description: Config is decoded into the component's configuration struct.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              name:
                                description: Name is the one that the component was registered under.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          fixed:
                            description: Fixed writes lines whose fields have widths.
                            properties:
                              byteOrderMark:
                                description: ByteOrderMark begins the file with the mark by which Excel knows UTF-8.
                                type: boolean
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              encoding:
                                description: Encoding is the character set. An item with a character that it lacks is bad. Default UTF-8.
                                maxLength: 64
                                type: string
                              fields:
                                description: Fields are the columns, in order.
                                items:
                                  description: FixedColumn is one column of a fixed-width line.
                                  properties:
                                    align:
                                      description: Align defaults to Right for numbers, and Left for the rest.
                                      enum:
                                      - Left
                                      - Right
                                      type: string
                                    format:
                                      description: Format is the pattern of a date or timestamp.
                                      maxLength: 64
                                      type: string
                                    name:
                                      description: Name is the field. Omit it for a gap.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    pad:
                                      description: Pad fills the column. Default a space.
                                      maxLength: 1
                                      type: string
                                    scale:
                                      description: Scale is how many digits follow a point that is left out.
                                      format: int32
                                      maximum: 38
                                      minimum: -38
                                      type: integer
                                    sign:
                                      description: Sign says where a Zoned number has it, by default Trailing. None is unsigned.
                                      enum:
                                      - None
                                      - Trailing
                                      - Leading
                                      - TrailingSeparate
                                      - LeadingSeparate
                                      - TrailingASCII
                                      - LeadingASCII
                                      type: string
                                    usage:
                                      description: Usage is how a mainframe stores the number. By default it is text.
                                      enum:
                                      - Zoned
                                      - Packed
                                      - Binary
                                      - Float
                                      - HexFloat
                                      type: string
                                    width:
                                      description: Width counts characters. A wider value makes its item bad.
                                      format: int32
                                      maximum: 32767
                                      minimum: 1
                                      type: integer
                                  required:
                                  - width
                                  type: object
                                maxItems: 1000
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              footer:
                                description: Footer is written after the last item.
                                maxLength: 4096
                                type: string
                              header:
                                description: Header is written before the first item.
                                maxLength: 4096
                                type: string
                              lineEnd:
                                description: LineEnd defaults to LF.
                                enum:
                                - LF
                                - CRLF
                                - None
                                type: string
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                              recordLength:
                                description: RecordLength fills each record to that many bytes, by default without a line end. Widths then count bytes.
                                format: int32
                                maximum: 1048576
                                minimum: 1
                                type: integer
                            required:
                            - fields
                            - path
                            type: object
                          forEach:
                            description: ForEach gives a list of objects to write in each item's place.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          geode:
                            description: Geode writes to a Geode region.
                            properties:
                              connection:
                                description: Connection is the API's base URL.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields make up the value. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              key:
                                description: Key gives an item's key, as text.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              mode:
                                description: Mode defaults to Put.
                                enum:
                                - Put
                                - Delete
                                type: string
                              region:
                                description: Region is the target.
                                maxLength: 256
                                minLength: 1
                                type: string
                            required:
                            - connection
                            - key
                            - region
                            type: object
                          http:
                            description: HTTP sends a request an item.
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
                              id:
                                description: ID is the idempotency key. Default a digest that a repeat shares.
                                maxLength: 4096
                                type: string
                              idHeader:
                                description: IDHeader carries it. Default Idempotency-Key.
                                maxLength: 256
                                minLength: 1
                                type: string
                              json:
                                description: JSON sends an object with these keys as the body.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                                description: Method defaults to POST with a body and GET without.
                                enum:
                                - GET
                                - POST
                                - PUT
                                - PATCH
                                - DELETE
                                type: string
                              path:
                                description: Path is added to the connection's. Inserted values are escaped.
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
                              requestsPerMinute:
                                description: RequestsPerMinute spaces requests evenly. Default no limit.
                                format: int32
                                minimum: 1
                                type: integer
                              timeout:
                                description: Timeout bounds the request. Default 30s.
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                            required:
                            - connection
                            type: object
                          jms:
                            description: JMS sends JMS messages over AMQP 1.0.
                            properties:
                              connection:
                                description: Connection names the broker.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              destination:
                                description: Destination is a queue, or topic://NAME.
                                maxLength: 4096
                                type: string
                              fields:
                                description: Fields make up a JSON body. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              headers:
                                description: Headers are the message's own properties.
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
                              id:
                                description: ID is the message's id. Default a digest that a repeat shares.
                                maxLength: 4096
                                type: string
                              text:
                                description: Text is the body, in place of JSON.
                                maxLength: 4096
                                type: string
                            required:
                            - connection
                            - destination
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [fields text] may be set
                              rule: (has(self.fields)?1:0)+(has(self.text)?1:0) <= 1
                          json:
                            description: JSON writes an array.
                            properties:
                              at:
                                description: At puts the array in an object, under this key.
                                maxLength: 256
                                type: string
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are the keys, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              footer:
                                description: Footer holds keys after the array.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                              header:
                                description: Header holds keys of that object before the array.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                            required:
                            - path
                            type: object
                          jsonl:
                            description: JSONL writes a JSON Lines file.
                            properties:
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are the keys, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              footer:
                                description: Footer is an object on the last line.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                              header:
                                description: Header is an object on the first line.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                            required:
                            - path
                            type: object
                          kafka:
                            description: Kafka sends messages in the transaction that holds the checkpoint.
                            properties:
                              connection:
                                description: Connection names the cluster.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              deleteWhen:
                                description: DeleteWhen sends the key without a value, as a tombstone.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              fields:
                                description: Fields make up a JSON value. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              headers:
                                description: Headers go with each message.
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
                              key:
                                description: Key decides the partition. Default none.
                                maxLength: 4096
                                type: string
                              text:
                                description: Text is the value, in place of JSON.
                                maxLength: 4096
                                type: string
                              topic:
                                description: Topic is the target.
                                maxLength: 4096
                                type: string
                            required:
                            - connection
                            - topic
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [fields text] may be set
                              rule: (has(self.fields)?1:0)+(has(self.text)?1:0) <= 1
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
                                description: Message defaults to the item, or in a listener to the event.
                                maxLength: 4096
                                type: string
                            type: object
                          mail:
                            description: Mail sends a mail an item.
                            properties:
                              attachments:
                                description: Attachments go with each mail.
                                items:
                                  description: Attachment is a file in a mail.
                                  properties:
                                    connection:
                                      description: Connection names the file's bucket.
                                      maxLength: 63
                                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                      type: string
                                    content:
                                      description: Content gives text or bytes.
                                      maxLength: 4096
                                      minLength: 1
                                      type: string
                                    file:
                                      description: File is a path to read.
                                      maxLength: 4096
                                      type: string
                                    name:
                                      description: Name is the file's name in the mail.
                                      maxLength: 4096
                                      type: string
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-validations:
                                  - message: exactly one of the fields in [file content] must be set
                                    rule: (has(self.file)?1:0)+(has(self.content)?1:0) == 1
                                maxItems: 32
                                type: array
                              bcc:
                                description: Bcc are hidden recipients.
                                items:
                                  description: Template is text in which $(expression) inserts a value.
                                  maxLength: 4096
                                  type: string
                                maxItems: 100
                                type: array
                              cc:
                                description: Cc are further recipients.
                                items:
                                  description: Template is text in which $(expression) inserts a value.
                                  maxLength: 4096
                                  type: string
                                maxItems: 100
                                type: array
                              connection:
                                description: Connection is an smtp:// or smtps:// server.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              from:
                                description: From is the sender's address.
                                maxLength: 4096
                                type: string
                              html:
                                description: HTML is the rich body. Inserted values are escaped.
                                maxLength: 4096
                                type: string
                              id:
                                description: ID identifies the mail in its Message-ID. Default the item and its place.
                                maxLength: 4096
                                type: string
                              replyTo:
                                description: ReplyTo is the address for answers.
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
                                  description: Template is text in which $(expression) inserts a value.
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
                          mongo:
                            description: Mongo writes to a MongoDB collection.
                            properties:
                              collection:
                                description: Collection is the target.
                                maxLength: 256
                                minLength: 1
                                type: string
                              connection:
                                description: Connection names the server and database.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are written. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              keys:
                                description: Keys are what Upsert and Delete match on. Default _id.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 16
                                type: array
                              mode:
                                description: Mode defaults to Insert.
                                enum:
                                - Insert
                                - Upsert
                                - Delete
                                type: string
                              objectIds:
                                description: ObjectIDs are the fields whose text is an ObjectId.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 64
                                type: array
                            required:
                            - collection
                            - connection
                            type: object
                          neo4j:
                            description: Neo4j runs Cypher for each item.
                            properties:
                              connection:
                                description: Connection names the server and database.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              cypher:
                                description: Cypher is never templated.
                                maxLength: 65536
                                minLength: 1
                                type: string
                              params:
                                description: Params are the values of $NAME.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                            - connection
                            - cypher
                            type: object
                          parquet:
                            description: Parquet writes a Parquet file.
                            properties:
                              compression:
                                description: Compression defaults to Snappy.
                                enum:
                                - Snappy
                                - Zstd
                                - Gzip
                                - None
                                type: string
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are the columns, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                              types:
                                description: Types fix the types of columns. By default those follow the fields.
                                items:
                                  description: ColumnType fixes the type of a column. An item that it cannot hold is bad.
                                  properties:
                                    name:
                                      description: Name is a field, or a path such as lines.price.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    precision:
                                      description: Precision is the number of a decimal's digits.
                                      format: int32
                                      maximum: 76
                                      minimum: 1
                                      type: integer
                                    scale:
                                      description: Scale is how many of those follow the point.
                                      format: int32
                                      minimum: 0
                                      type: integer
                                    type:
                                      description: Type is what values are converted to. With precision it is decimal.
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
                            required:
                            - path
                            type: object
                          redis:
                            description: Redis sets keys of Redis or Valkey.
                            properties:
                              connection:
                                description: Connection names the server.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              deleteWhen:
                                description: DeleteWhen deletes the item's key instead.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              expireAfter:
                                description: ExpireAfter is how long a key lasts. Default for ever.
                                maxLength: 32
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$
                                type: string
                              fields:
                                description: Fields make up the JSON or the hash. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              key:
                                description: Key is the item's key.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              text:
                                description: Text is the string, in place of JSON.
                                maxLength: 4096
                                type: string
                              type:
                                description: Type defaults to String.
                                enum:
                                - String
                                - Hash
                                type: string
                            required:
                            - connection
                            - key
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [fields text] may be set
                              rule: (has(self.fields)?1:0)+(has(self.text)?1:0) <= 1
                          sql:
                            description: SQL writes to a database.
                            properties:
                              atomic:
                                description: Atomic shows an Insert or Upsert all at once, after the step's assertions hold. It is the default in a step with assert.
                                type: boolean
                              connection:
                                description: Connection names the database.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              create:
                                description: Create makes the table from the items' types, if it is absent.
                                type: boolean
                              deleteWhen:
                                description: DeleteWhen makes an upsert delete the row that has the item's keys.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              fields:
                                description: Fields are written to the columns of the same names. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              ifNone:
                                description: IfNone says what Replace does if there are no items. Default Fail; Delete removes the old rows all the same.
                                enum:
                                - Fail
                                - Delete
                                type: string
                              keys:
                                description: Keys are the unique columns that Upsert matches on, by default the primary key. They become that of a table that is created.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 32
                                type: array
                              loadId:
                                description: LoadID is a text column that gets the instance, so that undo and restartFrom can delete its rows.
                                maxLength: 256
                                minLength: 1
                                type: string
                              mode:
                                description: Mode says what happens to the table's rows. Default Insert.
                                enum:
                                - Insert
                                - Upsert
                                - Replace
                                type: string
                              newFields:
                                description: NewFields says what becomes of a field that has no column. Default Fail.
                                enum:
                                - Fail
                                - Add
                                type: string
                              rounding:
                                description: Rounding is the rule for a number or time with more digits than its column keeps. Without one, that record is bad.
                                enum:
                                - HalfUp
                                - HalfEven
                                - HalfDown
                                - Up
                                - Down
                                - Ceiling
                                - Floor
                                type: string
                              staging:
                                description: Staging is an existing table in which Replace or atomic gathers the rows. By default they create one.
                                maxLength: 256
                                type: string
                              statement:
                                description: Statement is run for each item.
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
                                  ifNone:
                                    description: IfNone applies to an item that changes no row. Default Reject for an UPDATE, else Ignore.
                                    enum:
                                    - Reject
                                    - Ignore
                                    type: string
                                  text:
                                    description: Text is never templated. It uses the database's own placeholders.
                                    maxLength: 65536
                                    minLength: 1
                                    type: string
                                required:
                                - text
                                type: object
                              table:
                                description: Table is the target, optionally with its schema.
                                maxLength: 256
                                minLength: 1
                                type: string
                              where:
                                description: Where confines Replace to a slice of the table, in which every item must lie.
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
                                  text:
                                    description: Text is never templated. It uses the database's own placeholders.
                                    maxLength: 65536
                                    minLength: 1
                                    type: string
                                required:
                                - text
                                type: object
                            required:
                            - connection
                            type: object
                            x-kubernetes-validations:
                            - message: exactly one of the fields in [table statement] must be set
                              rule: (has(self.table)?1:0)+(has(self.statement)?1:0) == 1
                          text:
                            description: Text writes a line an item.
                            properties:
                              byteOrderMark:
                                description: ByteOrderMark begins the file with the mark by which Excel knows UTF-8.
                                type: boolean
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              encoding:
                                description: Encoding is the character set. An item with a character that it lacks is bad. Default UTF-8.
                                maxLength: 64
                                type: string
                              footer:
                                description: Footer is written after the last item, and sees the final counts.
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
                              lineEnd:
                                description: LineEnd defaults to LF.
                                enum:
                                - LF
                                - CRLF
                                - None
                                type: string
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              multiline:
                                description: |-
                                  Multiline lets inserted values hold line breaks. By default such an item
                                  is bad, since it could pass for several.
                                type: boolean
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                            required:
                            - line
                            - path
                            type: object
                          when:
                            description: When selects the items that this writer gets. Default all.
                            maxLength: 4096
                            minLength: 1
                            type: string
                          xlsx:
                            description: XLSX writes a workbook.
                            properties:
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              fields:
                                description: Fields are the columns, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              footer:
                                description: Footer holds the cells of a last row.
                                items:
                                  description: Expression is a CEL expression.
                                  maxLength: 4096
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              formats:
                                description: Formats say how numbers and dates are shown.
                                items:
                                  description: CellFormat says how a workbook shows a field.
                                  properties:
                                    format:
                                      description: Format is a spreadsheet's code, such as 0.0% or dd.mm.yyyy.
                                      maxLength: 255
                                      minLength: 1
                                      type: string
                                    name:
                                      description: Name is the field.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                  required:
                                  - format
                                  - name
                                  type: object
                                maxItems: 100
                                type: array
                                x-kubernetes-list-type: atomic
                              header:
                                description: Header says whether the first row names the columns. Default true.
                                type: boolean
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                              sheet:
                                description: Sheet is the sheet's name. Default Sheet1.
                                maxLength: 31
                                type: string
                            required:
                            - path
                            type: object
                          xml:
                            description: XML writes an element an item.
                            properties:
                              attributes:
                                description: Attributes are the fields to write as attributes.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              byteOrderMark:
                                description: ByteOrderMark begins the file with the mark by which Excel knows UTF-8.
                                type: boolean
                              connection:
                                description: Connection names a bucket or SFTP server. Default a volume.
                                maxLength: 63
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                type: string
                              element:
                                description: Element names each item. Default item.
                                maxLength: 256
                                type: string
                              encoding:
                                description: Encoding is the character set. An item with a character that it lacks is bad. Default UTF-8.
                                maxLength: 64
                                type: string
                              fields:
                                description: Fields are the values, in order. Default all.
                                items:
                                  description: FieldName names a field of a record.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                maxItems: 1000
                                type: array
                              footer:
                                description: Footer holds elements after the items.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                              header:
                                description: Header holds elements before the items.
                                items:
                                  description: NamedExpression gives a name to the value of an expression.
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
                              lineEnd:
                                description: LineEnd defaults to LF.
                                enum:
                                - LF
                                - CRLF
                                - None
                                type: string
                              maxItems:
                                description: MaxItems begins a new, numbered file after that many items.
                                format: int64
                                minimum: 1
                                type: integer
                              namespace:
                                description: Namespace is the default namespace.
                                maxLength: 1024
                                type: string
                              path:
                                description: Path is the file to write. An existing one is replaced.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              pgp:
                                description: PGP encrypts and signs the file.
                                minProperties: 1
                                properties:
                                  encryptTo:
                                    description: EncryptTo are the files of the recipients' public keys.
                                    items:
                                      description: Template is text in which $(expression) inserts a value.
                                      maxLength: 4096
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                  signWith:
                                    description: SignWith is the file of your secret key.
                                    maxLength: 4096
                                    type: string
                                type: object
                              root:
                                description: Root names the outermost element. Default items.
                                maxLength: 256
                                type: string
                            required:
                            - path
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: exactly one of the fields in [sql csv fixed text json jsonl xml xlsx parquet avro log mongo neo4j geode redis kafka amqp jms mail http custom] must be set
                          rule: (has(self.sql)?1:0)+(has(self.csv)?1:0)+(has(self.fixed)?1:0)+(has(self.text)?1:0)+(has(self.json)?1:0)+(has(self.jsonl)?1:0)+(has(self.xml)?1:0)+(has(self.xlsx)?1:0)+(has(self.parquet)?1:0)+(has(self.avro)?1:0)+(has(self.log)?1:0)+(has(self.mongo)?1:0)+(has(self.neo4j)?1:0)+(has(self.geode)?1:0)+(has(self.redis)?1:0)+(has(self.kafka)?1:0)+(has(self.amqp)?1:0)+(has(self.jms)?1:0)+(has(self.mail)?1:0)+(has(self.http)?1:0)+(has(self.custom)?1:0) == 1
                      maxItems: 16
                      minItems: 1
                      type: array
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a step with a reader needs writers, and the other way round
                    rule: has(self.reader) == has(self.writers)
                  - message: exactly one of the fields in [reader copyTables sql files http exec custom waitFor container decide decider split job] must be set
                    rule: (has(self.reader)?1:0)+(has(self.copyTables)?1:0)+(has(self.sql)?1:0)+(has(self.files)?1:0)+(has(self.http)?1:0)+(has(self.exec)?1:0)+(has(self.custom)?1:0)+(has(self.waitFor)?1:0)+(has(self.container)?1:0)+(has(self.decide)?1:0)+(has(self.decider)?1:0)+(has(self.split)?1:0)+(has(self.job)?1:0) == 1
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
            description: BatchJobStatus has conditions about the definition alone, and a summary of the runs.
            properties:
              active:
                description: Active counts the runs at work.
                format: int32
                type: integer
              after:
                description: After is how long the job has followed each of the others.
                items:
                  description: DependencyStatus is how long a job has followed another.
                  properties:
                    job:
                      description: Job is the one that it follows.
                      type: string
                    since:
                      description: Since is the time from which that job's completions get a run.
                      format: date-time
                      type: string
                  required:
                  - job
                  - since
                  type: object
                maxItems: 32
                type: array
              conditions:
                description: Conditions hold Ready, which names any mistake in the definition, and Late.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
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
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastRun:
                description: LastRun is the run that ended last.
                properties:
                  batchStatus:
                    description: BatchStatus is its ending.
                    enum:
                    - STARTING
                    - STARTED
                    - STOPPING
                    - STOPPED
                    - COMPLETED
                    - FAILED
                    - ABANDONED
                    type: string
                  endTime:
                    description: EndTime is when that was.
                    format: date-time
                    type: string
                  name:
                    description: Name is the run's.
                    type: string
                required:
                - batchStatus
                - endTime
                - name
                type: object
              lastSuccessTime:
                description: LastSuccessTime is when a run last completed.
                format: date-time
                type: string
              late:
                description: Late counts the runs that are overdue, with those that are yet to be created.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions describe.
                format: int64
                type: integer
              pendingSince:
                description: PendingSince is the earliest run.time of the work that has yet to complete.
                format: date-time
                type: string
              schedule:
                description: Schedule is how far the schedule has come.
                properties:
                  cron:
                    description: Cron is the expression that these times follow.
                    type: string
                  lastMissedTime:
                    description: LastMissedTime is the latest of them.
                    format: date-time
                    type: string
                  message:
                    description: Message says why that tick waits.
                    type: string
                  missed:
                    description: Missed counts the ticks that never got a run.
                    format: int64
                    type: integer
                  nextTime:
                    description: NextTime is the next tick. It is in the past while that tick waits, and absent while suspended.
                    format: date-time
                    type: string
                  through:
                    description: Through is the time up to which every tick has had a run or been counted as missed.
                    format: date-time
                    type: string
                  timeZone:
                    description: TimeZone is its zone.
                    type: string
                required:
                - cron
                - through
                type: object
              slots:
                description: Slots hold the latest report on each replication slot.
                items:
                  description: JobSlot is a replication slot that a job reads, or did.
                  properties:
                    afterSeconds:
                      description: AfterSeconds is how long its run had worked by then.
                      format: int64
                      type: integer
                    heldBytes:
                      description: HeldBytes is how much log the source kept for it.
                      format: int64
                      type: integer
                    name:
                      description: Name is the slot's.
                      type: string
                    step:
                      description: Step made the report.
                      type: string
                    time:
                      description: Time is when that was.
                      format: date-time
                      type: string
                  required:
                  - heldBytes
                  - name
                  - step
                  - time
                  type: object
                maxItems: 128
                type: array
              turn:
                description: Turn names the run that may work.
                properties:
                  replacedBy:
                    description: ReplacedBy is the run that it must stop for.
                    type: string
                  run:
                    description: Run is the run that has it.
                    type: string
                  token:
                    description: Token identifies that run's execution.
                    type: string
                  waiting:
                    description: Waiting counts the runs behind it.
                    format: int32
                    type: integer
                required:
                - run
                - token
                type: object
              unfinished:
                description: Unfinished lists the latest of them, newest first.
                items:
                  description: UnfinishedInstance is a failed or stopped instance.
                  properties:
                    batchStatus:
                      description: BatchStatus is FAILED or STOPPED.
                      enum:
                      - STARTING
                      - STARTED
                      - STOPPING
                      - STOPPED
                      - COMPLETED
                      - FAILED
                      - ABANDONED
                      type: string
                    ledger:
                      description: Ledger is the BatchLedger that remembers it, with its parameters.
                      type: string
                    run:
                      description: Run is the last run that worked on it.
                      type: string
                    startTime:
                      description: StartTime is when its latest execution began.
                      format: date-time
                      type: string
                  required:
                  - batchStatus
                  - ledger
                  - run
                  - startTime
                  type: object
                maxItems: 20
                type: array
              unfinishedCount:
                description: UnfinishedCount is the number of failed or stopped instances that a run could resume.
                format: int32
                type: integer
              waiting:
                description: Waiting counts the runs that wait to start or to restart.
                format: int32
                type: integer
              waitingFor:
                description: WaitingFor says what the first of them waits for, or a run that is yet to be created.
                type: string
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
