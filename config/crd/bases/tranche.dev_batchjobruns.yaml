---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: batchjobruns.tranche.dev
spec:
  group: tranche.dev
  names:
    categories:
    - tranche
    kind: BatchJobRun
    listKind: BatchJobRunList
    plural: batchjobruns
    shortNames:
    - bjr
    singular: batchjobrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.jobName
      name: Job
      type: string
    - jsonPath: .status.batchStatus
      name: Status
      type: string
    - jsonPath: .status.exitStatus.code
      name: Exit
      type: string
    - jsonPath: .status.counts.read
      name: Read
      type: integer
    - jsonPath: .status.counts.write
      name: Written
      type: integer
    - jsonPath: .status.skipped
      name: Skipped
      type: integer
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.duration
      name: Duration
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BatchJobRun launches a BatchJob and shows how it went.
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
            description: BatchJobRunSpec says what to run.
            properties:
              abandon:
                description: Abandon gives the instance up for good.
                type: boolean
              confirm:
                description: Confirm overrules the refusal that gave this code in
                  status.failure.confirm, and no other.
                maxLength: 32
                type: string
              dryRun:
                description: DryRun rehearses the job and changes nothing. The pod's
                  log has its findings.
                properties:
                  limit:
                    description: Limit is the most records that each step reads. Default
                      all.
                    format: int64
                    minimum: 1
                    type: integer
                type: object
              instance:
                description: Instance names one that has run, as in status.instance.
                  The run then has its parameters.
                maxLength: 20
                pattern: ^[0-9a-f]{20}$
                type: string
              instanceKey:
                description: InstanceKey makes a new instance of the same parameters.
                maxLength: 253
                type: string
              jobName:
                description: JobName is the BatchJob to run, in this namespace.
                maxLength: 52
                minLength: 1
                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                type: string
              parameters:
                additionalProperties:
                  type: string
                description: Parameters are the job's inputs, as text.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: a parameter's name may have at most 63 characters and its
                    value 4096
                  rule: self.all(name, size(name) <= 63 && size(self[name]) <= 4096)
              rejects:
                description: Rejects prints the instance's remaining rejects to the
                  pod's log.
                type: boolean
              replay:
                description: Replay sends a mended copy of the instance's rejects
                  through their steps.
                properties:
                  connection:
                    description: Connection names one of the job's places for files.
                      By default the path is on a volume.
                    maxLength: 63
                    pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                    type: string
                  path:
                    description: Path is a file that holds the copy, for one that
                      is larger or that not every reader of runs may see.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  records:
                    description: Records is the copy itself, as JSON Lines.
                    maxLength: 204800
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: connection does nothing without path
                  rule: has(self.path) || !has(self.connection)
                - message: exactly one of the fields in [records path] must be set
                  rule: (has(self.records)?1:0)+(has(self.path)?1:0) == 1
              restart:
                description: Restart resumes a failed or stopped run each time it
                  is raised.
                format: int32
                minimum: 0
                type: integer
              restartFrom:
                description: RestartFrom makes a launch or restart do this step and
                  later ones again, without the rows that have their loadId. It acts
                  once.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                type: string
              scheduledTime:
                description: ScheduledTime is the tick that the run stands for, and
                  its run.time. Default the time of its creation.
                format: date-time
                type: string
              suspend:
                description: Suspend stops the run at a chunk boundary. Clearing it
                  resumes.
                type: boolean
              undo:
                description: Undo deletes the rows that have the instance's loadId,
                  after which it can run again. A run of one name does that once.
                type: boolean
            required:
            - jobName
            type: object
            x-kubernetes-validations:
            - fieldPath: .jobName
              message: cannot change; create another run
              rule: self.jobName == oldSelf.jobName
            - fieldPath: .parameters
              message: cannot change; create another run
              rule: 'has(self.parameters) && has(oldSelf.parameters) ? self.parameters
                == oldSelf.parameters : size(self.?parameters.orValue({})) + size(oldSelf.?parameters.orValue({}))
                == 0'
            - fieldPath: .instanceKey
              message: cannot change; create another run
              rule: '(has(self.instanceKey) ? self.instanceKey : "") == (has(oldSelf.instanceKey)
                ? oldSelf.instanceKey : "")'
            - fieldPath: .scheduledTime
              message: cannot change; create another run
              rule: has(self.scheduledTime) == has(oldSelf.scheduledTime) && (!has(self.scheduledTime)
                || self.scheduledTime == oldSelf.scheduledTime)
            - fieldPath: .restart
              message: can only be raised
              rule: self.?restart.orValue(0) >= oldSelf.?restart.orValue(0)
            - fieldPath: .abandon
              message: cannot be undone
              rule: self.?abandon.orValue(false) || !oldSelf.?abandon.orValue(false)
            - fieldPath: .instance
              message: cannot change; create another run
              rule: '(has(self.instance) ? self.instance : "") == (has(oldSelf.instance)
                ? oldSelf.instance : "")'
            - message: dryRun, rejects, replay and undo cannot be set or cleared;
                create another run
              rule: has(self.dryRun) == has(oldSelf.dryRun) && has(self.replay) ==
                has(oldSelf.replay) && self.?rejects.orValue(false) == oldSelf.?rejects.orValue(false)
                && self.?undo.orValue(false) == oldSelf.?undo.orValue(false)
            - message: dryRun, rejects, replay and undo go with neither each other,
                restartFrom nor abandon
              rule: '[has(self.dryRun), has(self.replay), self.?rejects.orValue(false),
                self.?undo.orValue(false), has(self.restartFrom) || self.?abandon.orValue(false)].filter(x,
                x).size() <= 1'
            - fieldPath: .instance
              message: does not go with dryRun, instanceKey or scheduledTime
              rule: '!has(self.instance) || !has(self.dryRun) && !has(self.instanceKey)
                && !has(self.scheduledTime)'
          status:
            default:
              observedGeneration: -1
            description: BatchJobRunStatus is written by the operator alone.
            properties:
              batchStatus:
                description: BatchStatus is the state of the run.
                enum:
                - STARTING
                - STARTED
                - STOPPING
                - STOPPED
                - COMPLETED
                - FAILED
                - ABANDONED
                type: string
              conditions:
                description: Conditions hold Finished, true for any ending, and Ready,
                  Reconciling, Stalled and Late.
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
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counts:
                description: Counts sum the chunk steps' items and all steps' transactions.
                properties:
                  commit:
                    description: Commit counts chunks and tasklet calls that took
                      effect.
                    format: int64
                    type: integer
                  filter:
                    description: Filter counts items that a processor dropped.
                    format: int64
                    type: integer
                  processSkip:
                    description: ProcessSkip counts items skipped in processing.
                    format: int64
                    type: integer
                  read:
                    description: Read counts items read without error.
                    format: int64
                    type: integer
                  readSkip:
                    description: ReadSkip counts records that could not be read.
                    format: int64
                    type: integer
                  rollback:
                    description: Rollback counts chunks and tasklet calls that failed
                      at least once.
                    format: int64
                    type: integer
                  write:
                    description: Write counts items written.
                    format: int64
                    type: integer
                  writeSkip:
                    description: WriteSkip counts items that a writer refused.
                    format: int64
                    type: integer
                required:
                - commit
                - filter
                - processSkip
                - read
                - readSkip
                - rollback
                - write
                - writeSkip
                type: object
              duration:
                description: Duration is the time taken so far, for people.
                type: string
              endTime:
                description: EndTime is when it ended.
                format: date-time
                type: string
              executions:
                description: Executions are the latest launches and restarts, oldest
                  first.
                items:
                  description: ExecutionStatus is one launch or restart of a run.
                  properties:
                    abandon:
                      description: Abandon is set if it only clears away what the
                        instance had staged.
                      type: boolean
                    admitted:
                      description: Admitted is set once it has those slots. It keeps
                        them until it ends.
                      type: boolean
                    attempts:
                      description: Attempts counts the pods asked for. More than one
                        means that it was recovered.
                      format: int32
                      type: integer
                    autoRestarts:
                      description: AutoRestarts counts the restarts by autoRestart
                        that led to it.
                      format: int32
                      type: integer
                    batchStatus:
                      description: BatchStatus is its state.
                      enum:
                      - STARTING
                      - STARTED
                      - STOPPING
                      - STOPPED
                      - COMPLETED
                      - FAILED
                      - ABANDONED
                      type: string
                    definition:
                      description: Definition is a digest of the BatchJob that it
                        began with.
                      type: string
                    endTime:
                      description: EndTime is when it ended.
                      format: date-time
                      type: string
                    number:
                      description: Number counts the run's executions from 1.
                      format: int32
                      type: integer
                    pools:
                      description: Pools are those in which it wants a slot.
                      items:
                        description: Name names a step or a connection.
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                        type: string
                      maxItems: 256
                      type: array
                    reason:
                      description: Reason is the kind of its failure, Suspended if
                        spec.suspend stopped it, or Replaced.
                      type: string
                    restart:
                      description: Restart is the highest spec.restart that it answers.
                      format: int32
                      type: integer
                    restartFrom:
                      description: RestartFrom is the step that it was told to start
                        afresh from.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                      type: string
                    startTime:
                      description: StartTime is when the operator began it.
                      format: date-time
                      type: string
                  required:
                  - attempts
                  - batchStatus
                  - number
                  - startTime
                  type: object
                maxItems: 10
                type: array
              exitStatus:
                description: ExitStatus is its result.
                properties:
                  code:
                    description: Code is COMPLETED, NOOP, STOPPED, FAILED or the job's
                      own.
                    type: string
                  description:
                    description: Description explains it.
                    type: string
                required:
                - code
                type: object
              failure:
                description: Failure says why the run failed or was refused.
                properties:
                  confirm:
                    description: Confirm is the code that overrules this refusal if
                      it is put in spec.confirm. The message says when that is right.
                    type: string
                  line:
                    description: Line is where that record began.
                    format: int64
                    type: integer
                  message:
                    description: Message is the cause.
                    type: string
                  reason:
                    description: Reason is the kind of failure, in one word.
                    type: string
                  source:
                    description: Source is the input that held the record at fault.
                    type: string
                  step:
                    description: Step is the one that failed, if any.
                    type: string
                required:
                - message
                - reason
                type: object
              instance:
                description: Instance identifies the job instance.
                type: string
              launchedBy:
                description: LaunchedBy is the schedule, the jobs that it follows,
                  or the user or program that created the run.
                type: string
              nextRestartTime:
                description: NextRestartTime is when the operator restarts the failed
                  run.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the status
                  describes.
                format: int64
                type: integer
              parameters:
                additionalProperties:
                  type: string
                description: Parameters are the values in effect, defaults included.
                type: object
              progress:
                description: Progress is the committed share of the current step's
                  input, such as 42%, or else how far it has been sorted, such as
                  sorting 42%.
                type: string
              quota:
                description: Quota is the ResourceQuota in which the run waits for
                  room.
                type: string
              rejects:
                description: Rejects says what has become of the skipped records,
                  if there are any.
                properties:
                  mended:
                    description: Mended counts those that a replay has written or
                      filtered.
                    format: int64
                    type: integer
                  remaining:
                    description: Remaining counts the others.
                    format: int64
                    type: integer
                required:
                - mended
                - remaining
                type: object
              resumed:
                description: Resumed is the earlier run whose unfinished instance
                  this one took up.
                type: string
              skipped:
                description: Skipped sums the three skip counts.
                format: int64
                type: integer
              startTime:
                description: StartTime is when the latest execution began.
                format: date-time
                type: string
              state:
                description: State is what the instance left for the next, once it
                  has completed.
                properties:
                  generation:
                    description: Generation counts the runs that have left one.
                    format: int64
                    type: integer
                  instance:
                    description: Instance is the one that left this.
                    type: string
                  source:
                    description: Source is a digest of the addresses that it read
                      from.
                    type: string
                  values:
                    additionalProperties:
                      type: string
                    description: Values are the variables, as text.
                    type: object
                required:
                - generation
                type: object
              steps:
                description: Steps are those that have started.
                items:
                  description: StepStatus is the state of one step.
                  properties:
                    batchStatus:
                      description: BatchStatus is the state of its latest visit.
                      enum:
                      - STARTING
                      - STARTED
                      - STOPPING
                      - STOPPED
                      - COMPLETED
                      - FAILED
                      - ABANDONED
                      type: string
                    counts:
                      description: Counts cover all its visits.
                      properties:
                        commit:
                          description: Commit counts chunks and tasklet calls that
                            took effect.
                          format: int64
                          type: integer
                        filter:
                          description: Filter counts items that a processor dropped.
                          format: int64
                          type: integer
                        processSkip:
                          description: ProcessSkip counts items skipped in processing.
                          format: int64
                          type: integer
                        read:
                          description: Read counts items read without error.
                          format: int64
                          type: integer
                        readSkip:
                          description: ReadSkip counts records that could not be read.
                          format: int64
                          type: integer
                        rollback:
                          description: Rollback counts chunks and tasklet calls that
                            failed at least once.
                          format: int64
                          type: integer
                        write:
                          description: Write counts items written.
                          format: int64
                          type: integer
                        writeSkip:
                          description: WriteSkip counts items that a writer refused.
                          format: int64
                          type: integer
                      required:
                      - commit
                      - filter
                      - processSkip
                      - read
                      - readSkip
                      - rollback
                      - write
                      - writeSkip
                      type: object
                    endTime:
                      description: EndTime is when it last ended.
                      format: date-time
                      type: string
                    exitStatus:
                      description: ExitStatus is that visit's result.
                      properties:
                        code:
                          description: Code is COMPLETED, NOOP, STOPPED, FAILED or
                            the job's own.
                          type: string
                        description:
                          description: Description explains it.
                          type: string
                      required:
                      - code
                      type: object
                    guarantee:
                      description: Guarantee is the weakest among the step's reader
                        and writers.
                      enum:
                      - ExactlyOnce
                      - AtLeastOnce
                      type: string
                    name:
                      description: Name is the step's.
                      type: string
                    notes:
                      description: Notes say what else it did, such as adding a column.
                        The log has those that do not fit.
                      items:
                        type: string
                      maxItems: 51
                      type: array
                    progress:
                      description: Progress is the committed share of its input, such
                        as 42%, or else how far it has been sorted, such as sorting
                        42%.
                      type: string
                    rejects:
                      description: Rejects says what has become of its skipped records,
                        if there are any.
                      properties:
                        mended:
                          description: Mended counts those that a replay has written
                            or filtered.
                          format: int64
                          type: integer
                        remaining:
                          description: Remaining counts the others.
                          format: int64
                          type: integer
                      required:
                      - mended
                      - remaining
                      type: object
                    slots:
                      description: Slots are the replication slots that it reads.
                      items:
                        description: Slot is a step's report on a replication slot.
                        properties:
                          heldBytes:
                            description: HeldBytes is how much log the source kept
                              for it.
                            format: int64
                            type: integer
                          name:
                            description: Name is the slot's.
                            type: string
                          time:
                            description: Time is when that was.
                            format: date-time
                            type: string
                        required:
                        - heldBytes
                        - name
                        - time
                        type: object
                      maxItems: 16
                      type: array
                    startTime:
                      description: StartTime is when it last started.
                      format: date-time
                      type: string
                    waiting:
                      description: Waiting is set while it waits for a file or a row.
                      properties:
                        for:
                          description: For names the file or the query.
                          type: string
                        problem:
                          description: Problem says why it cannot look at present.
                          type: string
                        since:
                          description: Since is when the present pod began to wait.
                          format: date-time
                          type: string
                        until:
                          description: Until is when the time is up.
                          format: date-time
                          type: string
                      required:
                      - for
                      - since
                      - until
                      type: object
                  required:
                  - batchStatus
                  - counts
                  - exitStatus
                  - name
                  type: object
                maxItems: 200
                type: array
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a BatchJobRun's name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    selectableFields:
    - jsonPath: .spec.jobName
    - jsonPath: .status.batchStatus
    served: true
    storage: true
    subresources:
      status: {}
