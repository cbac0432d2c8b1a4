// Each result has a shape and a word as well as a colour.
import type { JobRef } from "../api";
import { dayName, plural } from "../format";
import type { Day, Result } from "../model";
import { jobPath, runPath, withQuery } from "../route";
import { Icon } from "./icon";

export const words: Record<Result, string> = {
  loaded: "Loaded",
  rejects: "Loaded with rejects",
  noop: "Nothing to do (NOOP)",
  failed: "Failed",
  missing: "Missing",
  running: "Running",
  waiting: "Waiting",
  stopped: "Stopped",
  stuck: "Stuck",
  late: "Late",
  undone: "Undone",
  abandoned: "Abandoned",
};

export const isActive = (result?: Result) => result === "running" || result === "waiting";

export function Mark({ result }: { result: Result }) {
  return (
    <span class={`mark ${result}`}>
      <Icon name={result} />
    </span>
  );
}

export function Badge({ result, word }: { result: Result; word?: string }) {
  return (
    <span class={`badge ${result}`}>
      <Mark result={result} />
      {word ?? words[result]}
    </span>
  );
}

export function describeDay(day: Day) {
  const facts = [day.entries > 1 && plural(day.entries, "instance"), day.written > 0 && `${plural(day.written, "record")} written`];
  return [`${day.day}: ${words[day.result]}`, ...facts, day.remaining > 0 && plural(day.remaining, "reject")].filter(Boolean).join(", ");
}

export const dayPath = (job: JobRef, day: Day) => (day.id ? runPath(job, day.id) : withQuery(jobPath(job), { day: day.day }));

/** Strip is a job's latest days, with the newest last. */
export function Strip({ job, days = [], loading }: { job: JobRef; days?: Day[]; loading?: boolean }) {
  if (loading) return <span class="strip skeleton" aria-busy="true" />;
  return (
    <span class="strip">
      {days.map((day) => (
        <a key={day.day} href={dayPath(job, day)} title={describeDay(day)} aria-label={describeDay(day)} tabIndex={-1}>
          <Mark result={day.result} />
        </a>
      ))}
      <small>{days.length > 0 ? dayName(days.at(-1)?.day ?? "") : "No runs yet"}</small>
    </span>
  );
}
