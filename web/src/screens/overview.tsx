import { useLayoutEffect, useRef } from "preact/hooks";
import { useLive } from "../api";
import { count, plural, scheduleName } from "../format";
import type { Overview, Summary } from "../model";
import { Concerns } from "../parts/concerns";
import { Icon } from "../parts/icon";
import { Badge, Mark, Strip } from "../parts/result";
import { Await, Card, Empty, When } from "../parts/states";
import { go, here, jobPath, runPath, useQuery, withQuery } from "../route";

export function OverviewScreen({ local }: { local: boolean }) {
  const namespace = useQuery().get("namespace") ?? localStorage.getItem("namespace") ?? "";
  const live = useLive<Overview>(withQuery("/overview", { namespace }), (o) => (o?.jobs?.some((job) => job.loading) ? 300 : 2000));
  return <Await live={live}>{(overview) => <Jobs overview={overview} local={local} />}</Await>;
}

function Jobs({ overview, local }: { overview: Overview; local: boolean }) {
  const query = useQuery();
  const [text, namespace, show] = [query.get("q") ?? "", query.get("namespace") ?? "", query.get("show") ?? ""];
  const all = overview.jobs ?? [];
  const namespaces = [...new Set([...all.map((job) => job.namespace), ...(overview.namespaces ?? []), namespace])].filter(Boolean).sort();
  const terms = text.toLowerCase().split(/\s+/);
  const matches = (job: { namespace: string; job: string }) =>
    (!namespace || job.namespace === namespace) && terms.every((term) => `${job.namespace}/${job.job}`.includes(term));
  const concerns = (overview.concerns ?? []).filter(matches);
  const filters: [string, string, (job: Summary) => boolean][] = [
    ["", "All", () => true],
    ["attention", "Need a person", (job) => concerns.some((c) => c.namespace === job.namespace && c.job === job.job)],
    ["active", "At work", (job) => job.active > 0],
    ["rejects", "With rejects", (job) => job.remaining > 0],
    ["missing", "Missing days", (job) => job.days?.some((day) => day.result === "missing") ?? false],
  ];
  const found = all.filter(matches);
  const shown = found.filter(filters.find(([key]) => key === show)?.[2] ?? (() => true));
  const needs = concerns.reduce((sum, c) => sum + 1 + (c.more ?? 0), 0);
  const several = namespaces.length > 1;

  if (all.length === 0 && !namespace) {
    return (
      <Empty icon="layers" title={local ? "Nothing has run here yet" : "There are no jobs to show"}>
        <p>
          {local ? "Run a job with " : "Apply a BatchJob with "}
          <code>{local ? "tranche run -f job.yaml" : "kubectl apply -f job.yaml"}</code>, and it appears here.
        </p>
        {overview.limited && <p>You may not list jobs in every namespace. If yours are in another, name it.</p>}
        {overview.limited && <OtherNamespace />}
      </Empty>
    );
  }
  return (
    <>
      <div class="heading">
        <div>
          <h1>{needs > 0 ? `${plural(needs, "thing needs", "things need")} a person` : "Overview"}</h1>
          <p>
            {plural(found.length, "job")}
            {several && !namespace && ` in ${plural(new Set(found.map((job) => job.namespace)).size, "namespace")}`}
            {`, ${count(found.filter((job) => job.active > 0).length)} at work`}
          </p>
        </div>
        <div class="actions">
          <Search text={text} />
          {several && (
            <select aria-label="Namespace" value={namespace} onChange={(event) => go(here({ namespace: event.currentTarget.value }))}>
              <option value="">All namespaces</option>
              {namespaces.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
        </div>
      </div>
      {concerns.length > 0 && (
        <Card title="Needs a person">
          <Concerns concerns={concerns} namespaces={several} />
        </Card>
      )}
      {concerns.length === 0 && found.length > 0 && !found.some((job) => job.loading) && (
        <p class="notice loaded">
          <Mark result="loaded" /> Nothing has failed, is late, stuck or unfinished.
        </p>
      )}
      <Card
        title="Jobs"
        aside={
          <nav class="segments" aria-label="Filter">
            {filters.map(([key, name, test]) => (
              <a key={key} href={here({ show: key })} aria-current={key === show}>
                {name} <small>{count(found.filter(test).length)}</small>
              </a>
            ))}
          </nav>
        }
      >
        {shown.length > 0 ? (
          <JobTable jobs={shown} namespaces={several} />
        ) : (
          <Empty icon="search" title="No job matches">
            <a href="/">Clear the search and filters</a>
          </Empty>
        )}
      </Card>
      {overview.limited && <OtherNamespace />}
    </>
  );
}

function Search({ text }: { text: string }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (location.hash === "#search") input.current?.focus();
  }, []);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        id="search"
        type="search"
        placeholder="Search jobs"
        aria-label="Search jobs"
        value={text}
        onInput={(event) => go(here({ q: event.currentTarget.value }), { replace: true })}
      />
      <kbd class="wide-only">/</kbd>
    </label>
  );
}

/** OtherNamespace is for a user who may not list namespaces, and so must name them. The browser remembers the latest. */
function OtherNamespace() {
  const input = useRef<HTMLInputElement>(null);
  const submit = (event: Event) => {
    event.preventDefault();
    const namespace = input.current?.value ?? "";
    localStorage.setItem("namespace", namespace);
    go(here({ namespace }));
  };
  return (
    <form class="other" onSubmit={submit}>
      <input
        ref={input}
        aria-label="Another namespace"
        placeholder="Another namespace"
        pattern="[a-z0-9]([a-z0-9\-]{0,61}[a-z0-9])?"
        required
      />
      <button type="submit">Look there</button>
    </form>
  );
}

function JobTable({ jobs, namespaces }: { jobs: Summary[]; namespaces: boolean }) {
  return (
    <table class="jobs">
      <thead>
        <tr>
          <th>Job</th>
          <th>Latest days</th>
          <th>Latest result</th>
          <th>Next</th>
        </tr>
      </thead>
      <tbody>
        {jobs.map((job) => (
          <tr key={jobPath(job)}>
            <td>
              <a class="name" href={jobPath(job)} data-row>
                {job.job}
              </a>
              <small>
                {[namespaces && job.namespace, job.remaining > 0 && `${plural(job.remaining, "reject")} to mend`]
                  .filter(Boolean)
                  .join(" · ")}
              </small>
            </td>
            <td>
              <Strip job={job} days={job.days} loading={job.loading} />
            </td>
            <td>
              {job.last && (
                <a class="plain" href={runPath(job, job.last.id)}>
                  <Badge result={job.last.result} />
                  <small>
                    {job.last.result === "running" && job.last.progress ? job.last.progress : plural(job.last.written, "record")} ·{" "}
                    <When time={job.last.ended ?? job.last.started ?? job.last.time} />
                  </small>
                </a>
              )}
            </td>
            <td>
              <Next job={job} />
              <small>{job.waitsFor ?? (job.next && scheduleName(job))}</small>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Next({ job }: { job: Summary }) {
  if (job.paused) return <>Schedule paused</>;
  if (job.next) return <When time={job.next} />;
  if (job.schedule) return <>{scheduleName(job)}</>;
  return <>{job.after ? `After ${job.after.join(", ")}` : "When started"}</>;
}
