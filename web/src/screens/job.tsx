import { type JobRef, useLive } from "../api";
import { count, duration, elapsed, scheduleName } from "../format";
import type { Job, Summary } from "../model";
import { Calendar } from "../parts/calendar";
import { Charts } from "../parts/charts";
import { Concerns } from "../parts/concerns";
import { Graph } from "../parts/graph";
import { Icon } from "../parts/icon";
import { Badge, Mark, Strip, words } from "../parts/result";
import { Await, Card, Denied, Empty, When } from "../parts/states";
import { go, here, jobPath, runPath, useQuery, withQuery } from "../route";
import { LaunchDialog, modes } from "./launch";

const pageSize = 25;

export function JobScreen({ job }: { job: JobRef }) {
  const query = useQuery();
  const filter = Object.fromEntries(["day", "result", "page"].map((name) => [name, query.get(name) ?? undefined]));
  const live = useLive<Job>(withQuery(jobPath(job), filter), (data) => (data?.active ? 1000 : 2000));
  return <Await live={live}>{(data) => <JobView job={data} />}</Await>;
}

function JobView({ job }: { job: Job }) {
  const query = useQuery();
  const tab = query.get("tab") ?? "";
  const mode = modes.find((name) => name === query.get("form"));
  const facts = [
    job.namespace,
    job.schedule && `${scheduleName(job)}${job.paused ? ", paused" : ""}`,
    job.after && `after ${job.after.join(", ")}`,
  ];
  return (
    <>
      <div class="heading">
        <div>
          <h1>{job.job}</h1>
          <p>
            {facts.filter(Boolean).join(" · ")}
            {job.next && " · next "}
            <When time={job.next} />
          </p>
        </div>
        {job.canLaunch ? (
          <div class="actions">
            <a class="button" href={here({ form: "backfill" })}>
              Backfill
            </a>
            <a class="button" href={here({ form: "rehearse" })}>
              Rehearse
            </a>
            <a class="button primary" href={here({ form: "start" })}>
              <Icon name="play" /> Start
            </a>
          </div>
        ) : (
          <Denied reason={job.denied === job.warning ? undefined : job.denied} />
        )}
      </div>
      {job.warning && (
        <p class="notice rejects">
          <Mark result="rejects" /> <span class="verbatim">{job.warning}</span>
        </p>
      )}
      {job.waitsFor && (
        <p class="notice waiting">
          <Mark result="waiting" /> {job.waitsFor}
        </p>
      )}
      <nav class="tabs" aria-label="Sections">
        {["", "flow", "manifest"].map((name) => (
          <a key={name} href={withQuery(jobPath(job), { tab: name })} aria-current={name === tab}>
            {name === "flow" ? "Flow" : name ? "Manifest" : "History"}
          </a>
        ))}
      </nav>
      {tab === "manifest" ? <Manifest text={job.manifest} /> : tab === "flow" ? <Flows job={job} /> : <History job={job} />}
      {mode && job.canLaunch && <LaunchDialog job={job} mode={mode} />}
    </>
  );
}

function History({ job }: { job: Job }) {
  return (
    <>
      {job.concerns && (
        <Card title="Needs a person">
          <Concerns concerns={job.concerns} />
        </Card>
      )}
      <div class="columns">
        <Calendar job={job} />
        <Charts job={job} />
      </div>
      <Instances job={job} />
    </>
  );
}

function Instances({ job }: { job: Job }) {
  const query = useQuery();
  const [day, result, page] = [query.get("day"), query.get("result") ?? "", Number(query.get("page")) || 0];
  const turn = (to: number) => () => go(here({ page: to > 0 ? String(to) : undefined }));
  return (
    <Card
      title={day ? `Instances of ${day}` : "Instances"}
      aside={
        <div class="pager">
          {day && <a href={here({ day: undefined, page: undefined })}>Show all days</a>}
          <select aria-label="Result" value={result} onChange={(event) => go(here({ result: event.currentTarget.value, page: undefined }))}>
            <option value="">Any result</option>
            {Object.entries(words)
              .filter(([key]) => key !== "missing" && key !== "late")
              .map(([key, word]) => (
                <option key={key} value={key}>
                  {word}
                </option>
              ))}
          </select>
          {job.matching > pageSize && (
            <>
              {count(page * pageSize + 1)} to {count(Math.min(job.matching, (page + 1) * pageSize))} of {count(job.matching)}
              <button type="button" class="quiet" aria-label="Newer instances" disabled={page === 0} onClick={turn(page - 1)}>
                <Icon name="left" />
              </button>
              <button
                type="button"
                class="quiet"
                aria-label="Older instances"
                disabled={(page + 1) * pageSize >= job.matching}
                onClick={turn(page + 1)}
              >
                <Icon name="right" />
              </button>
            </>
          )}
        </div>
      }
    >
      {job.entries ? (
        <table class="instances">
          <thead>
            <tr>
              <th>Instance</th>
              <th>Result</th>
              <th class="number">Written</th>
              <th class="number wide-only">Rejects</th>
              <th class="number wide-only">Duration</th>
              <th class="number wide-only">Started</th>
            </tr>
          </thead>
          <tbody>
            {job.entries.map((e) => (
              <tr key={e.id}>
                <td>
                  <a class="name" href={runPath(job, e.id)} data-row>
                    <code>{e.label || e.run}</code>
                  </a>
                </td>
                <td title={e.message}>
                  <Badge result={e.result} /> {e.result === "running" && e.progress}
                </td>
                <td class="number">{count(e.written)}</td>
                <td class="number wide-only">
                  {[e.remaining > 0 && `${count(e.remaining)} remaining`, e.mended > 0 && `${count(e.mended)} mended`]
                    .filter(Boolean)
                    .join(", ")}
                </td>
                <td class="number wide-only">{e.started && e.ended && duration(elapsed(e.started, e.ended))}</td>
                <td class="number wide-only">
                  <When time={e.started} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <Empty
          icon="layers"
          title={result ? "No instance has that result" : day ? `Nothing has run for ${day}` : "This job has not run yet"}
        >
          {job.canLaunch && !result && (
            <a class="button" href={here({ form: day && !job.parameters?.some((p) => p.day) ? "backfill" : "start" })}>
              {day ? "Run this day" : "Start it"}
            </a>
          )}
        </Empty>
      )}
    </Card>
  );
}

function Flows({ job }: { job: Job }) {
  return (
    <>
      <Card title="Steps">
        <Graph flow={job.flow} />
      </Card>
      <div class="columns even">
        <Neighbours title="Jobs before it" jobs={job.before} none="It waits for no other job." />
        <Neighbours title="Jobs after it" jobs={job.followers} none="No job waits for it." />
      </div>
    </>
  );
}

function Neighbours({ title, jobs, none }: { title: string; jobs?: Summary[]; none: string }) {
  return (
    <Card title={title}>
      {jobs?.map((job) => (
        <div key={job.job} class="neighbour">
          <a class="name" href={jobPath(job)} data-row>
            {job.job}
          </a>
          <Strip job={job} days={job.days?.slice(-7)} loading={job.loading} />
        </div>
      )) ?? <p class="nothing">{none}</p>}
    </Card>
  );
}

function Manifest({ text }: { text?: string }) {
  return (
    <Card title="Manifest" aside={<small>What may be a secret is shown as ***</small>}>
      {text ? (
        <pre class="code">
          {text.split(/(?<=^[ -]*)([\w./]+[\w./-]*:)(?=\s)/m).map((piece, i) => (i % 2 ? <b key={i}>{piece}</b> : piece))}
        </pre>
      ) : (
        <p class="nothing">The manifest cannot be read.</p>
      )}
    </Card>
  );
}
