// Generated from internal/web/page by `make web`. Do not edit.

export type Result = "failed" | "stuck" | "late" | "stopped" | "undone" | "running" | "waiting" | "missing" | "abandoned" | "rejects" | "loaded" | "noop";

export type Verb = "stop" | "restart" | "abandon" | "undo" | "replay";

export interface Session {
  place: string;
  local: boolean;
  user?: string;
}

export interface Overview {
  concerns?: Concern[];
  jobs?: Summary[];
  namespaces?: string[];
  limited?: boolean;
}

export interface Job {
  namespace: string;
  job: string;
  days?: Day[];
  last?: Entry;
  schedule?: string;
  zone?: string;
  paused?: boolean;
  next?: string;
  after?: string[];
  waitsFor?: string;
  active: number;
  remaining: number;
  loading?: boolean;
  today: string;
  concerns?: Concern[];
  warning?: string;
  entries?: Entry[];
  matching: number;
  recent?: Entry[];
  before?: Summary[];
  followers?: Summary[];
  flow: Flow;
  manifest?: string;
  parameters?: Parameter[];
  canLaunch: boolean;
  denied?: string;
  command?: string;
  lag?: number;
}

export interface Run {
  id: string;
  run: string;
  instance?: boolean;
  day: string;
  label: string;
  result: Result;
  message?: string;
  time: string;
  started?: string;
  ended?: string;
  progress?: string;
  written: number;
  filtered: number;
  mended: number;
  remaining: number;
  report: Report;
  parameters?: Record<string, string>;
  launchedBy?: string;
  rehearsal?: boolean;
  late?: string;
  nextRestart?: string;
  advice?: string;
  flow: Flow;
  parts?: Parts[];
  attempts?: Attempt[];
  request?: Request;
  offers?: Offer[];
  canMend: boolean;
  hasLog: boolean;
  denied?: string;
}

export interface Log {
  source: string;
  text: string;
}

export interface Rejects {
  causes?: Cause[];
  note?: string;
}

export interface Form {
  mode: string;
  parameters?: Record<string, string>;
  instanceKey?: string;
  limit?: number;
  from?: string;
  to?: string;
}

export interface Plan {
  runs?: PlannedRun[];
  problems?: Record<string, string>;
}

export interface Action {
  verb: Verb;
  from?: string;
  confirm?: string;
  mends?: Mend[];
}

export interface Started {
  name: string;
}

export interface Concern {
  namespace: string;
  job: string;
  result: Result;
  message: string;
  since?: string;
  id?: string;
  label?: string;
  more?: number;
}

export interface Summary {
  namespace: string;
  job: string;
  days?: Day[];
  last?: Entry;
  schedule?: string;
  zone?: string;
  paused?: boolean;
  next?: string;
  after?: string[];
  waitsFor?: string;
  active: number;
  remaining: number;
  loading?: boolean;
}

export interface Day {
  day: string;
  result: Result;
  id?: string;
  entries: number;
  written: number;
  remaining: number;
}

export interface Entry {
  id: string;
  run: string;
  instance?: boolean;
  day: string;
  label: string;
  result: Result;
  message?: string;
  time: string;
  started?: string;
  ended?: string;
  progress?: string;
  written: number;
  filtered: number;
  mended: number;
  remaining: number;
}

export interface Flow {
  nodes?: Node[];
  edges?: Edge[];
}

export interface Parameter {
  name: string;
  type: string;
  default?: string;
  required?: boolean;
  enum?: string[];
  day?: boolean;
}

export interface Report {
  batchStatus?: string;
  exitStatus?: ExitStatus;
  counts?: Counts;
  skipped?: number;
  rejects?: RejectCounts;
  progress?: string;
  steps?: StepStatus[];
  failure?: Failure;
  state?: State;
  startTime?: string;
  endTime?: string;
}

export interface Parts {
  step: string;
  all: number;
  completed: number;
  begun?: Part[];
}

export interface Attempt {
  label: string;
  result: Result;
  reason?: string;
  started: string;
  ended?: string;
  recoveries?: number;
  recovered?: string;
}

export interface Request {
  name: string;
  purpose?: string;
  result: Result;
  message?: string;
  failure?: Failure;
}

export interface Offer {
  verb: Verb;
  effects: string[];
}

export interface Cause {
  text: string;
  phase: string;
  rejects: Reject[];
}

export interface PlannedRun {
  label: string;
  result?: Result;
}

export interface Mend {
  line: string;
  record: string;
}

export interface Node {
  id: string;
  label: string;
  kind: string;
}

export interface Edge {
  from: string;
  to: string;
  label?: string;
}

export interface ExitStatus {
  code: string;
  description?: string;
}

export interface Counts {
  read: number;
  write: number;
  filter: number;
  readSkip: number;
  processSkip: number;
  writeSkip: number;
  commit: number;
  rollback: number;
}

export interface RejectCounts {
  mended: number;
  remaining: number;
}

export interface StepStatus {
  name: string;
  batchStatus: string;
  exitStatus: ExitStatus;
  guarantee?: string;
  counts: Counts;
  rejects?: RejectCounts;
  progress?: string;
  waiting?: Wait;
  notes?: string[];
  slots?: Slot[];
  startTime?: string;
  endTime?: string;
}

export interface Failure {
  step?: string;
  reason: string;
  source?: string;
  line?: number;
  message: string;
  confirm?: string;
}

export interface State {
  generation: number;
  instance?: string;
  values?: Record<string, string>;
  source?: string;
}

export interface Part {
  index: number;
  percent: number;
  read: number;
}

export interface Reject {
  line: string;
  place: string;
  error: string;
  header?: string;
  fields?: Field[];
}

export interface Wait {
  for: string;
  since: string;
  until: string;
  problem?: string;
}

export interface Slot {
  name: string;
  heldBytes: number;
  time: string;
}

export interface Field {
  name: string;
  json: string;
}
