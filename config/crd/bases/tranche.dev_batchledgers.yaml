---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: batchledgers.tranche.dev
spec:
  group: tranche.dev
  names:
    kind: BatchLedger
    listKind: BatchLedgerList
    plural: batchledgers
    singular: batchledger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.jobName
      name: Job
      type: string
    - jsonPath: .spec.holder.name
      name: Run
      type: string
    - jsonPath: .spec.attempt
      name: Attempt
      type: integer
    - jsonPath: .status.report.counts.write
      name: Written
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BatchLedger remembers one instance of a job, or one part of a
          step. The operator writes its spec and the runner its status.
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
            description: BatchLedgerSpec is what the operator asks of the runner.
            properties:
              abandoned:
                description: Abandoned gives the instance up for good.
                type: boolean
              attempt:
                description: 'Attempt is the fence: only a pod that was started with
                  this number can write the status.'
                format: int64
                type: integer
              execution:
                description: Execution is the latest launch or restart.
                properties:
                  confirm:
                    description: Confirm is the run's.
                    type: string
                  deadline:
                    description: Deadline is when it must have ended.
                    format: date-time
                    type: string
                  definition:
                    description: Definition is the BatchJob, with the jobs that its
                      steps run.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  digest:
                    description: Digest tells that definition from another.
                    type: string
                  dryRun:
                    description: DryRun rehearses the job and changes nothing. The
                      pod's log has its findings.
                    properties:
                      limit:
                        description: Limit is the most records that each step reads.
                          Default all.
                        format: int64
                        minimum: 1
                        type: integer
                    type: object
                  ending:
                    description: Ending is set if the execution ended without a word
                      from a runner.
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
                      failure:
                        description: Failure says why it failed.
                        properties:
                          confirm:
                            description: Confirm is the code that overrules this refusal
                              if it is put in spec.confirm. The message says when
                              that is right.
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
                            description: Source is the input that held the record
                              at fault.
                            type: string
                          step:
                            description: Step is the one that failed, if any.
                            type: string
                        required:
                        - message
                        - reason
                        type: object
                      mayPass:
                        description: MayPass is set if a pod that did not start in
                          time may do so when it is tried again.
                        type: boolean
                      time:
                        description: Time is when it ended.
                        format: date-time
                        type: string
                    required:
                    - batchStatus
                    - time
                    type: object
                  errands:
                    description: PodWork answers that in the status.
                    items:
                      description: PodWorkState is how far the operator has taken
                        one start of some pod work.
                      properties:
                        baseline:
                          description: Baseline is the work done before this round.
                          format: int64
                          type: integer
                        counts:
                          description: Counts sum those of the parts.
                          properties:
                            commit:
                              description: Commit counts chunks and tasklet calls
                                that took effect.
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
                              description: ReadSkip counts records that could not
                                be read.
                              format: int64
                              type: integer
                            rollback:
                              description: Rollback counts chunks and tasklet calls
                                that failed at least once.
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
                        id:
                          description: ID is the pod work's.
                          type: string
                        percent:
                          description: Percent sums each part's.
                          format: int64
                          type: integer
                        result:
                          description: Result is set once none of its pods works any
                            more.
                          properties:
                            exitCode:
                              description: ExitCode is a container's.
                              format: int32
                              type: integer
                            failure:
                              description: Failure is set if they could not start,
                                or kept being lost.
                              properties:
                                confirm:
                                  description: Confirm is the code that overrules
                                    this refusal if it is put in spec.confirm. The
                                    message says when that is right.
                                  type: string
                                line:
                                  description: Line is where that record began.
                                  format: int64
                                  type: integer
                                message:
                                  description: Message is the cause.
                                  type: string
                                reason:
                                  description: Reason is the kind of failure, in one
                                    word.
                                  type: string
                                source:
                                  description: Source is the input that held the record
                                    at fault.
                                  type: string
                                step:
                                  description: Step is the one that failed, if any.
                                  type: string
                              required:
                              - message
                              - reason
                              type: object
                            message:
                              description: Message is its termination message.
                              type: string
                            pod:
                              description: Pod is that of a container that failed,
                                if the runner may read its log.
                              type: string
                            stopped:
                              description: Stopped is set if they were ended because
                                the run is.
                              type: boolean
                          type: object
                        round:
                          description: Round counts its Jobs from 1.
                          format: int32
                          type: integer
                        start:
                          description: Start is the pod work's.
                          format: int32
                          type: integer
                        updated:
                          description: Updated is when the round began, or its counts
                            were last written.
                          format: date-time
                          type: string
                      required:
                      - id
                      - round
                      - start
                      - updated
                      type: object
                    type: array
                  fail:
                    description: Fail asks the runner to do no work, record this failure
                      and tell the listeners.
                    properties:
                      confirm:
                        description: Confirm is the code that overrules this refusal
                          if it is put in spec.confirm. The message says when that
                          is right.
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
                  instanceKey:
                    description: InstanceKey is the run's. Earlier releases left it
                      out.
                    type: string
                  insteadOf:
                    description: InsteadOf is the instance that the run would have
                      had, if it took up another run's.
                    type: string
                  parameters:
                    description: Parameters are the values in effect.
                    items:
                      description: ParameterValue is a parameter as the engine takes
                        it.
                      properties:
                        name:
                          description: Name is the parameter's.
                          type: string
                        nonIdentifying:
                          description: NonIdentifying keeps it out of the instance's
                            identity.
                          type: boolean
                        type:
                          description: Type is empty for a string.
                          type: string
                        value:
                          description: Value is the canonical spelling.
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    maxItems: 64
                    type: array
                  pod:
                    description: Pod is the latest attempt to run it.
                    properties:
                      aside:
                        description: Aside holds the pod back while a step's pods
                          need its room.
                        type: boolean
                      baseline:
                        description: Baseline sums up the work done before it, to
                          tell whether it made progress.
                        type: string
                      cause:
                        description: Cause is what happened to the pod before it.
                        type: string
                      fruitless:
                        description: Fruitless counts the pods just before it that
                          made none.
                        format: int32
                        type: integer
                      notBefore:
                        description: NotBefore is when the pod may be created.
                        format: date-time
                        type: string
                      number:
                        description: Number counts the execution's pods from 1.
                        format: int32
                        type: integer
                    required:
                    - notBefore
                    - number
                    type: object
                  rejects:
                    description: Rejects prints the instance's remaining rejects to
                      the pod's log.
                    type: boolean
                  replacedBy:
                    description: ReplacedBy is the run for whose sake it was asked
                      to stop.
                    type: string
                  replay:
                    description: Replay sends a mended copy of the instance's rejects
                      through their steps.
                    properties:
                      connection:
                        description: Connection names one of the job's places for
                          files. By default the path is on a volume.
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
                    - message: exactly one of the fields in [records path] must be
                        set
                      rule: (has(self.records)?1:0)+(has(self.path)?1:0) == 1
                  restartFrom:
                    description: RestartFrom discards the checkpoints of this step
                      and later ones.
                    type: string
                  resumed:
                    description: Resumed is the other run that had left the instance
                      unfinished.
                    type: string
                  runnerImage:
                    description: RunnerImage was the operator's default image, so
                      that an upgrade does not change a running job.
                    type: string
                  secondsLeft:
                    description: SecondsLeft replaces Deadline while the run waits
                      for quota.
                    format: int64
                    type: integer
                  startTime:
                    description: StartTime is when the execution began.
                    format: date-time
                    type: string
                  state:
                    description: State is the latest that an instance of the job had
                      left.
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
                  stop:
                    description: Stop asks the runner to stop at a chunk boundary.
                    type: boolean
                  token:
                    description: Token identifies the execution.
                    type: string
                  undo:
                    description: Undo deletes the rows that have the instance's loadId,
                      after which it can run again. A run of one name does that once.
                    type: boolean
                required:
                - definition
                - pod
                - runnerImage
                - startTime
                - token
                type: object
              executions:
                description: Executions counts launches and restarts by all runs.
                format: int32
                type: integer
              format:
                description: Format is the version of this spec.
                format: int32
                type: integer
              holder:
                description: Holder is the run that worked on the instance last.
                properties:
                  name:
                    description: Name is the run's.
                    type: string
                  uid:
                    description: UID tells it from a later run of that name.
                    type: string
                required:
                - name
                - uid
                type: object
              instance:
                description: Instance is the hash that identifies the instance.
                maxLength: 64
                type: string
              jobName:
                description: JobName is the BatchJob.
                maxLength: 52
                type: string
              origin:
                description: Origin is the run that began the instance. Expressions
                  see it as run, whichever run resumes it.
                properties:
                  name:
                    description: Name is the run's.
                    type: string
                  scheduled:
                    description: Scheduled is set if it had a scheduledTime.
                    type: boolean
                  time:
                    description: Time is when it was scheduled, or else created.
                    format: date-time
                    type: string
                required:
                - name
                - time
                type: object
            required:
            - attempt
            - execution
            - executions
            - format
            - holder
            - instance
            - jobName
            - origin
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-validations:
            - message: a ledger cannot move to another instance
              rule: self.jobName == oldSelf.jobName && self.instance == oldSelf.instance
            - fieldPath: .attempt
              message: can only be raised
              rule: self.attempt >= oldSelf.attempt
            - fieldPath: .abandoned
              message: cannot be undone
              rule: self.?abandoned.orValue(false) || !oldSelf.?abandoned.orValue(false)
          status:
            description: BatchLedgerStatus is what the runner has recorded.
            properties:
              attempt:
                description: Attempt is the spec.attempt of the last process to claim
                  the ledger.
                format: int64
                type: integer
              errands:
                description: PodWork is what its unfinished steps have asked of other
                  pods.
                items:
                  description: |-
                    PodWork is what a runner asks to have done in other pods. The image and
                    all else about those pods come from the frozen definition, not from here.
                  properties:
                    args:
                      description: Args are the container's.
                      items:
                        type: string
                      type: array
                    awaited:
                      description: Awaited is set while the step waits. Otherwise
                        the pod work only keeps its parts' ledgers.
                      type: boolean
                    command:
                      description: Command is the container's.
                      items:
                        type: string
                      type: array
                    env:
                      description: Env holds the container's NAME=value.
                      items:
                        type: string
                      type: array
                    id:
                      description: ID is the same for all starts of a step's visit.
                      pattern: ^[0-9a-f]{20}$
                      type: string
                    job:
                      description: Job is the step's BatchJob.
                      type: string
                    parallelism:
                      description: Parallelism is how many work at once.
                      format: int32
                      type: integer
                    parts:
                      description: Parts is their number, or zero for a container.
                      format: int32
                      maximum: 1000
                      minimum: 0
                      type: integer
                    start:
                      description: Start tells those starts apart.
                      format: int32
                      type: integer
                    step:
                      description: Step is its name.
                      type: string
                  required:
                  - id
                  - job
                  - start
                  - step
                  type: object
                maxItems: 200
                type: array
              format:
                description: Format is the version of this status.
                format: int32
                type: integer
              process:
                description: Process is that process's random name. It tells apart
                  two pods of one attempt.
                type: string
              refusal:
                description: Refusal says why that process would not start the job.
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
              report:
                description: Report is the state, for the operator.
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
                  counts:
                    description: Counts sum the chunk steps' items and all steps'
                      transactions.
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
                    description: EndTime is when it ended.
                    format: date-time
                    type: string
                  exitStatus:
                    description: ExitStatus is its result.
                    properties:
                      code:
                        description: Code is COMPLETED, NOOP, STOPPED, FAILED or the
                          job's own.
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
                        description: Confirm is the code that overrules this refusal
                          if it is put in spec.confirm. The message says when that
                          is right.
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
                  progress:
                    description: Progress is the committed share of the current step's
                      input, such as 42%, or else how far it has been sorted, such
                      as sorting 42%.
                    type: string
                  rejects:
                    description: Rejects says what has become of the skipped records,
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
                  skipped:
                    description: Skipped sums the three skip counts.
                    format: int64
                    type: integer
                  startTime:
                    description: StartTime is when the latest execution began.
                    format: date-time
                    type: string
                  state:
                    description: State is what the instance left for the next, once
                      it has completed.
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
                              description: Commit counts chunks and tasklet calls
                                that took effect.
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
                              description: ReadSkip counts records that could not
                                be read.
                              format: int64
                              type: integer
                            rollback:
                              description: Rollback counts chunks and tasklet calls
                                that failed at least once.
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
                              description: Code is COMPLETED, NOOP, STOPPED, FAILED
                                or the job's own.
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
                          description: Notes say what else it did, such as adding
                            a column. The log has those that do not fit.
                          items:
                            type: string
                          maxItems: 51
                          type: array
                        progress:
                          description: Progress is the committed share of its input,
                            such as 42%, or else how far it has been sorted, such
                            as sorting 42%.
                          type: string
                        rejects:
                          description: Rejects says what has become of its skipped
                            records, if there are any.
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
                            description: Slot is a step's report on a replication
                              slot.
                            properties:
                              heldBytes:
                                description: HeldBytes is how much log the source
                                  kept for it.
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
                          description: Waiting is set while it waits for a file or
                            a row.
                          properties:
                            for:
                              description: For names the file or the query.
                              type: string
                            problem:
                              description: Problem says why it cannot look at present.
                              type: string
                            since:
                              description: Since is when the present pod began to
                                wait.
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
              sequence:
                description: Sequence counts that process's writes, so that a delayed
                  one cannot undo a later one.
                format: int64
                type: integer
              standing:
                description: Standing is the state of the instance, if the report
                  is that of a replay, an undo or a look at its rejects.
                enum:
                - STARTING
                - STARTED
                - STOPPING
                - STOPPED
                - COMPLETED
                - FAILED
                - ABANDONED
                type: string
              state:
                description: State is the engine's own record. It is JSON in a string,
                  because the API server rounds untyped numbers.
                type: string
              token:
                description: Token is the execution that the report describes.
                type: string
              visible:
                description: Visible is set if others may be able to see what the
                  instance has written.
                type: boolean
            required:
            - attempt
            - format
            - process
            - sequence
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
