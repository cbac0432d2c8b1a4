import { render } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { type JobRef, outage, useLive } from "./api";
import { moment } from "./format";
import { listenToKeys, shortcuts } from "./keys";
import type { Session } from "./model";
import { Dialog } from "./parts/dialog";
import { Icon } from "./parts/icon";
import { Empty } from "./parts/states";
import { address, jobPath, runPath } from "./route";
import { JobScreen } from "./screens/job";
import { OverviewScreen } from "./screens/overview";
import { RejectsScreen } from "./screens/rejects";
import { RunScreen } from "./screens/run";
import { useStore } from "./store";
import { dark, toggleTheme } from "./theme";

interface Place {
  job?: JobRef;
  id?: string;
  rejects?: boolean;
}

function placeOf(path: string): Place | undefined {
  const [, namespace, job, id, rejects] = /^\/jobs\/([\w.-]+)\/([\w.-]+)(?:\/runs\/([\w.-]+)(\/rejects)?)?\/?$/.exec(path) ?? [];
  if (namespace && job) return { job: { namespace, job }, id, rejects: Boolean(rejects) };
  return path === "/" ? {} : undefined;
}

function Screen({ place, local }: { place?: Place; local: boolean }) {
  if (!place) {
    return (
      <Empty icon="search" title="There is no such page">
        <a href="/">Go to the overview</a>
      </Empty>
    );
  }
  if (!place.job) return <OverviewScreen local={local} />;
  if (!place.id) return <JobScreen job={place.job} />;
  return place.rejects ? <RejectsScreen job={place.job} id={place.id} /> : <RunScreen job={place.job} id={place.id} />;
}

/** Crumbs lead to the screens above this one. */
function Crumbs({ job, id, rejects }: Place) {
  return (
    <nav class="crumbs" aria-label="Breadcrumbs">
      <a class="brand" href="/">
        <img src="/assets/icon.svg" alt="" width="22" height="22" />
        <span>Tranche</span>
      </a>
      {job && (id ? <a href={jobPath(job)}>{job.job}</a> : <span aria-current="page">{job.job}</span>)}
      {job && id && (rejects ? <a href={runPath(job, id)}>Run</a> : <span aria-current="page">Run</span>)}
      {rejects && <span aria-current="page">Rejects</span>}
    </nav>
  );
}

function App() {
  const path = new URL(useStore(address)).pathname;
  const place = placeOf(path);
  const session = useLive<Session>("/session", (known) => (known ? 600_000 : 5000), false).data;
  const lost = useStore(outage);
  const isDark = useStore(dark);
  const [helping, setHelping] = useState(false);
  useEffect(() => listenToKeys(() => setHelping(true)), []);
  useLayoutEffect(() => {
    document.title = [place?.rejects && "Rejects", place?.id, place?.job?.job, "Tranche"].filter(Boolean).join(" · ");
  });
  return (
    <>
      <header class="top">
        <div class="bar">
          <Crumbs {...place} />
          <span class="where" title={session?.place}>
            {[session?.local ? session.place.split(/[/\\]/).slice(-2).join("/") : session?.place, session?.user]
              .filter(Boolean)
              .join(" · ")}
          </span>
          <span class={lost ? "pulse lost" : "pulse"}>{lost ? "Offline" : "Live"}</span>
          <button type="button" class="quiet wide-only" aria-label="Keyboard shortcuts" onClick={() => setHelping(true)}>
            <Icon name="keyboard" />
          </button>
          <button type="button" class="quiet" aria-label={isDark ? "Use the light theme" : "Use the dark theme"} onClick={toggleTheme}>
            <Icon name={isDark ? "sun" : "moon"} />
          </button>
        </div>
        {lost && (
          <p class="outage" role="alert">
            <strong>The connection is lost.</strong> This is how things stood at {moment(lost.since)}. Trying again. {lost.message}
          </p>
        )}
      </header>
      <main key={path}>
        <Screen place={place} local={session?.local ?? false} />
      </main>
      {helping && (
        <Dialog title="Keyboard shortcuts" onClose={() => setHelping(false)}>
          <dl class="keys">
            {shortcuts.map(([key, does]) => (
              <div key={key}>
                <dt>{does}</dt>
                <dd>
                  <kbd>{key}</kbd>
                </dd>
              </div>
            ))}
          </dl>
          <a href="/assets/LICENSES.txt">Licences of the libraries</a>
        </Dialog>
      )}
    </>
  );
}

render(<App />, document.body);
