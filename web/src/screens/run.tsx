import { useRef } from "preact/hooks";
import { type JobRef, useLive } from "../api";
import { capital, count, duration, elapsed, moment, plural } from "../format";
import type { Run } from "../model";
import { PartsOfSteps, Sum } from "../parts/counts";
import { Graph, stepWord } from "../parts/graph";
import { Logs } from "../parts/logs";
import { Outcome } from "../parts/request";
import { Badge, isActive, Mark } from "../parts/result";
import { Await, Card, Denied, When } from "../parts/states";
import { Timeline } from "../parts/timeline";
import { here, runPath, useQuery, withQuery } from "../route";
import { ActionDialog } from "./action";

/** useRun follows a run, and what the user has last asked of it. */
export function useRun(job: JobRef, id: string) {
  const path = withQuery(runPath(job, id), { request: useQuery().get("request") ?? undefined });
  return useLive<Run>(path, (run) => (isActive(run?.result) || isActive(run?.request?.result) ? 500 : 2000));
}

export function RunScreen({ job, id }: { job: JobRef; id: string }) {
  return <Await live={useRun(job, id)}>{(run) => <RunView job={job} run={run} />}</Await>;
}

function RunView({ job, run }: { job: JobRef; run: Run }) {
  const asked = useQuery().get("do");
  const offers = isActive(run.request?.result) && !isActive(run.result) ? [] : (run.offers ?? []);
  const offer = offers.find(({ verb }) => verb === asked);
  const path = runPath(job, run.id);
  const others = Object.entries(run.parameters ?? {}).filter(([name, value]) => !run.label.includes(`${name}=${value}`));
  const facts = [
    run.started && `Started ${moment(run.started)}`,
    run.started && run.ended && `took ${duration(elapsed(run.started, run.ended))}`,
    run.launchedBy && `by ${run.launchedBy}`,
    ...others.map(([name, value]) => `${name}=${value}`),
  ];
  const done = run.result === "loaded" || run.result === "rejects";
  return (
    <>
      <div class="heading">
        <div>
          <div class="title">
            <h1>{run.label || run.run}</h1>
            <Badge result={run.result} word={run.rehearsal ? (done ? "Rehearsed" : `Rehearsal: ${stepWord(run.result)}`) : undefined} />
          </div>
          <p>{[run.label && run.run, ...facts].filter(Boolean).join(" · ")}</p>
        </div>
        <div class="actions">
          {offers.toReversed().map(({ verb }) => (
            <a key={verb} class={verb === "restart" ? "button primary" : "button"} href={here({ do: verb })}>
              {capital(verb)}
            </a>
          ))}
          <Denied reason={run.denied} />
        </div>
      </div>
      <Outcome request={run.request} />
      <Notices run={run} path={path} />
      <Failure run={run} />
      <Card title="Flow" aside={run.result === "running" && <Pace run={run} />}>
        <Graph flow={run.flow} steps={run.report.steps ?? []} run={run.result} />
      </Card>
      <div class="columns">
        <Sum run={run} />
        <div class="stack">
          <Timeline run={run} />
          <PartsOfSteps run={run} />
        </div>
      </div>
      {run.hasLog && <Logs path={path} run={run} />}
      {offer && <ActionDialog job={job} run={run} offer={offer} />}
    </>
  );
}

function Notices({ run, path }: { run: Run; path: string }) {
  const explained =
    run.result === "failed" ? undefined : (run.message ?? run.advice ?? (run.result === "noop" && run.report.exitStatus?.description));
  return (
    <>
      {explained && (
        <p class={`notice ${run.result}`}>
          <Mark result={run.result} /> <span class="verbatim">{capital(explained)}</span>
        </p>
      )}
      {run.late && (
        <p class="notice late">
          <Mark result="late" /> Late: {run.late}
        </p>
      )}
      {run.remaining > 0 && !run.rehearsal && run.result !== "undone" && (
        <p class="notice rejects">
          <Mark result="rejects" />
          <span>
            <strong>{plural(run.remaining, "record was", "records were")} rejected</strong> and {run.remaining === 1 ? "is" : "are"} not in
            the target.
          </span>
          {run.canMend && (
            <a class="button" href={`${path}/rejects`}>
              Mend the rejects
            </a>
          )}
        </p>
      )}
    </>
  );
}

function Failure({ run }: { run: Run }) {
  const failure = run.report.failure;
  if (!failure || run.result !== "failed") return null;
  const place = `${failure.source}:${failure.line}: `;
  const rows = [
    ["File", failure.source],
    ["Line", failure.line && count(failure.line)],
    ["Cause", failure.message.startsWith(place) ? failure.message.slice(place.length) : failure.message],
  ];
  return (
    <section class="failure" aria-label="Failure">
      <h2>
        <Mark result="failed" /> {failure.step ? `Step ${failure.step} failed` : "It failed"} <span class="tag">{failure.reason}</span>
      </h2>
      <dl>
        {rows.map(
          ([name, text]) =>
            text && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <code class="verbatim">{text}</code>
                </dd>
              </div>
            ),
        )}
        {run.advice && (
          <div>
            <dt>Way on</dt>
            <dd>
              {run.advice} {run.nextRestart && "It restarts by itself "}
              <When time={run.nextRestart} />
            </dd>
          </div>
        )}
      </dl>
    </section>
  );
}

interface Reading {
  time: number;
  read: number;
  percent: number;
}

/** Pace measures between changes, since counts are some seconds old when they are first seen. */
function Pace({ run }: { run: Run }) {
  const step = run.report.steps?.findLast(({ batchStatus }) => batchStatus === "STARTED");
  const seen = useRef<{ step?: string; readings: Reading[] }>({ readings: [] });
  if (seen.current.step !== step?.name) seen.current = { step: step?.name, readings: [] };
  const { readings } = seen.current;
  const now = { time: performance.now(), read: step?.counts.read ?? 0, percent: Number.parseInt(step?.progress ?? "", 10) };
  if (readings.at(-1)?.read !== now.read) readings.push(now);
  if (readings.length > 120) readings.shift();
  const [first, last] = [readings[1], readings.at(-1)];
  const facts = [step?.progress];
  if (first && last && last !== first) {
    const ms = last.time - first.time;
    facts.push(`${count((1000 * (last.read - first.read)) / ms)} records a second`);
    if (last.percent > first.percent)
      facts.push(`${duration(Math.max(1000, (ms * (100 - last.percent)) / (last.percent - first.percent)))} left`);
  }
  return <span class="pace">{facts.filter(Boolean).join(" · ")}</span>;
}
