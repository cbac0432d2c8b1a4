import { useEffect, useState } from "preact/hooks";
import { asRefusal, type JobRef, type Live, post, useSubmit } from "../api";
import { count, plural } from "../format";
import type { Action, Cause, Reject, Rejects, Run, Started } from "../model";
import { Outcome } from "../parts/request";
import { Badge, isActive } from "../parts/result";
import { Await, Empty, Loading, Problem, Refused } from "../parts/states";
import { type Edits, isEdited, isText, jsonOf, recordOf, textOf } from "../record";
import { go, here, jobPath, runPath, useQuery } from "../route";
import { useRun } from "./run";

const atOnce = 20;
const phases: Record<string, string> = { read: "Could not be read", process: "Refused in processing", write: "Refused by the target" };

export function RejectsScreen({ job, id }: { job: JobRef; id: string }) {
  return <Await live={useRun(job, id)}>{(run) => <Mending job={job} run={run} />}</Await>;
}

/** Draft is what the user has done to a reject. One that is edited is replayed, unless they say otherwise. */
interface Draft {
  edits?: Edits;
  chosen?: boolean;
}

// Drafts outlive the screen, so that a look at the run loses no typing. They are kept by the reject's line.
const drafts = new Map<string, Draft>();
// Another instance may have the very same lines, and must not take over these edits.
let draftsAreOf = "";

const isChosen = (reject: Reject) => drafts.get(reject.line)?.chosen ?? isEdited(reject, drafts.get(reject.line)?.edits);

function Mending({ job, run }: { job: JobRef; run: Run }) {
  const path = runPath(job, run.id);
  if (draftsAreOf !== path) drafts.clear();
  draftsAreOf = path;
  const request = useQuery().get("request");
  const [sent, setSent] = useState<string>();
  const replaying = isActive(run.request?.result) || (sent !== undefined && sent !== run.request?.name);
  const [list, setList] = useState<Live<Rejects>>({});
  const [tries, setTries] = useState(0);
  const [, redraw] = useState({});
  // Reading them is a run of its own, so they are read again only when there may be others.
  const wanted = run.canMend && run.remaining > 0 && !replaying;
  const version = [request, run.remaining, tries].join();
  const [read, setRead] = useState<string>();
  useEffect(() => {
    if (!wanted || read === version) return;
    setRead(version);
    setList({});
    post<Rejects>(`${path}/rejects`, {}).then(
      (data) => setList({ data }),
      (error: unknown) => setList({ error: asRefusal(error) }),
    );
  }, [path, wanted, read, version]);

  const causes = list.data?.causes ?? [];
  const chosen = causes.flatMap((cause) => cause.rejects).filter(isChosen);
  const { submit, busy, error } = useSubmit(async () => {
    const mends = chosen.map((reject) => ({ line: reject.line, record: recordOf(reject, drafts.get(reject.line)?.edits) }));
    const action: Action = { verb: "replay", mends };
    const { name } = await post<Started>(`${path}/actions`, action);
    setSent(name);
    go(here({ request: name }), { replace: true });
  });
  const change = (reject: Reject, draft: Draft) => {
    drafts.set(reject.line, { ...drafts.get(reject.line), ...draft });
    redraw({});
  };

  const content = () => {
    if (replaying) return <Loading what="Replaying the records…" />;
    if (run.remaining === 0) {
      return (
        <Empty icon="loaded" title="No rejects remain">
          <p>Every record of this instance is written or filtered.</p>
          <a href={jobPath(job)}>Back to {job.job}</a>
        </Empty>
      );
    }
    if (list.error) {
      return (
        <Refused error={list.error}>
          <button type="button" onClick={() => setTries(tries + 1)}>
            Try again
          </button>
        </Refused>
      );
    }
    if (!list.data && !run.canMend && read === undefined) {
      return (
        <Empty icon="lock" title="The rejects cannot be shown">
          {run.denied ??
            (isActive(run.result) ? "They can be read once the run has ended." : "The job keeps none. Give its step skip.rejects.")}
        </Empty>
      );
    }
    if (!list.data) return <Loading what="Reading the rejects from where the job keeps them…" />;
    return (
      <form onSubmit={submit}>
        {list.data.note && <p class="notice noop">{list.data.note}</p>}
        {causes.map((cause) => (
          <Group key={cause.phase + cause.text} cause={cause} change={change} />
        ))}
        <div class="tray">
          <div>
            <p>A replay sends the chosen records through their step. Each lands once, and one that is still bad stays here.</p>
            <Problem text={error} />
          </div>
          <button type="submit" class="primary" disabled={busy || chosen.length === 0}>
            {chosen.length > 0 ? `Replay ${plural(chosen.length, "record")}` : "Replay"}
          </button>
        </div>
      </form>
    );
  };
  return (
    <>
      <div class="heading">
        <div>
          <div class="title">
            <h1>Rejects of {run.label || run.run}</h1>
            <Badge result={run.result} />
          </div>
          <p>
            {count(run.remaining)} remaining · {count(run.report.rejects?.mended ?? 0)} mended
          </p>
        </div>
      </div>
      <Outcome request={run.request} />
      {content()}
    </>
  );
}

type Change = (reject: Reject, draft: Draft) => void;

function Group({ cause, change }: { cause: Cause; change: Change }) {
  const [shown, setShown] = useState(atOnce);
  const { rejects } = cause;
  const chooseAll = (chosen: boolean) => {
    for (const reject of rejects) change(reject, { chosen });
  };
  return (
    <section class="card cause" aria-label={cause.text}>
      <header>
        <input
          type="checkbox"
          aria-label="Choose all with this cause"
          checked={rejects.every(isChosen)}
          onChange={(event) => chooseAll(event.currentTarget.checked)}
        />
        <h2 class="verbatim">{cause.text}</h2>
        <small>
          {phases[cause.phase] ?? cause.phase} · {plural(rejects.length, "record")}
        </small>
      </header>
      {rejects.slice(0, shown).map((reject) => (
        <Editor key={reject.line} reject={reject} cause={cause} change={change} />
      ))}
      {rejects.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + 5 * atOnce)}>
          Show more of the other {count(rejects.length - shown)}
        </button>
      )}
    </section>
  );
}

function Editor({ reject, cause, change }: { reject: Reject; cause: Cause; change: Change }) {
  const edits = drafts.get(reject.line)?.edits ?? {};
  const name = reject.place.split(/[/\\]/).at(-1) || "record";
  return (
    <fieldset class="reject" aria-label={name}>
      <input
        type="checkbox"
        aria-label="Replay this record"
        checked={isChosen(reject)}
        onChange={(event) => change(reject, { chosen: event.currentTarget.checked })}
      />
      <p>
        <code title={reject.place}>{name}</code> {reject.error !== cause.text && <span class="verbatim">{reject.error}</span>}
      </p>
      <div class="cells">
        {reject.fields?.map((field, i) => {
          const value = edits[i] ?? textOf(field);
          const control = {
            value,
            spellcheck: false,
            placeholder: jsonOf(field, edits[i]) === "null" ? "null" : undefined,
            "aria-label": field.name || "Record",
            onInput: (event: { currentTarget: { value: string } }) =>
              change(reject, { edits: { ...edits, [i]: event.currentTarget.value } }),
          };
          const state =
            jsonOf(field, edits[i]) !== field.json ? "edited" : field.name && reject.error.includes(`"${field.name}"`) ? "blamed" : "";
          return (
            // biome-ignore lint/a11y/noLabelWithoutControl: it holds one or the other
            <label key={`${i} ${field.name}`} class={`${state} ${isText(reject) ? "whole" : ""}`}>
              <small>{field.name || reject.header || "The text that was read"}</small>
              {/[\r\n]/.test(textOf(field)) ? <textarea {...control} /> : <input {...control} />}
            </label>
          );
        })}
      </div>
    </fieldset>
  );
}
