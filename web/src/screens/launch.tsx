// The form that starts, rehearses or backfills a job. The server checks it with the commands' own code as it is typed.
import { useEffect, useState } from "preact/hooks";
import { asRefusal, post, useSubmit } from "../api";
import { addDays, capital, plural } from "../format";
import type { Form, Job, Parameter, Plan, Started } from "../model";
import { Dialog, Field } from "../parts/dialog";
import { Badge } from "../parts/result";
import { Problem } from "../parts/states";
import { go, here, jobPath, runPath, useQuery } from "../route";

export const modes = ["start", "rehearse", "backfill"] as const;

type Mode = (typeof modes)[number];

const purposes: Record<Mode, string> = {
  start: "Runs the job once. An instance that has completed is not loaded again, and an unfinished one goes on from its last commit.",
  rehearse: "Reads and processes the records, and writes nothing. It shows what a real run would do.",
  backfill: "Runs the job for each past tick of its schedule, or for each day. Instances that have completed are not loaded again.",
};

const checkAfter = 200;

export function LaunchDialog({ job, mode }: { job: Job; mode: Mode }) {
  const day = useQuery().get("day");
  const dayParameter = job.parameters?.find((p) => p.day);
  const [values, setValues] = useState<Record<string, string>>(day && dayParameter ? { [dayParameter.name]: day } : {});
  const firstMissing = job.days?.slice(-31).find(({ result }) => result === "missing")?.day;
  // A backfill names ticks, and a tick may load an earlier day than its own.
  const tickOf = (loaded?: string | null) => (loaded && Date.parse(loaded) ? addDays(loaded, job.lag ?? 0) : "");
  const span = { from: tickOf(day ?? firstMissing) || addDays(job.today, -1), to: tickOf(day) };
  const [rest, setRest] = useState({ instanceKey: "", limit: "", ...span });
  // In a backfill, each tick gives the day.
  const asked = (job.parameters ?? []).filter((p) => mode !== "backfill" || !p.day || !p.default);
  const parameters = Object.fromEntries(asked.flatMap(({ name }) => (values[name] ? [[name, values[name]]] : [])));
  const form: Form = { ...rest, mode, parameters, limit: Math.trunc(Number(rest.limit)) || undefined };
  const text = JSON.stringify(form);

  const [checked, setChecked] = useState<{ text?: string; plan: Plan }>({ plan: {} });
  const path = jobPath(job);
  useEffect(() => {
    const left = new AbortController();
    const check = () =>
      post<Plan>(`${path}/plan`, JSON.parse(text), left.signal)
        .catch((error: unknown): Plan => ({ problems: { "": asRefusal(error).message } }))
        .then((plan) => left.signal.aborted || setChecked({ text, plan }));
    const timer = setTimeout(check, checkAfter);
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [path, text]);
  const { runs, problems = {} } = checked.plan;

  const close = () => go(here({ form: undefined }), { replace: true });
  const { submit, busy, error } = useSubmit(async () => {
    const { name } = await post<Started>(`${path}/runs`, form);
    close();
    if (mode !== "backfill") go(runPath(job, name));
  });
  const bound = (key: keyof typeof rest) => typed(rest[key], (value) => setRest({ ...rest, [key]: value }));
  return (
    <Dialog title={`${capital(mode)} ${job.job}`} onClose={close}>
      <form onSubmit={submit}>
        <p>{purposes[mode]}</p>
        {mode === "backfill" && (
          <div class="pair">
            <Field label="From">
              <input data-first type="date" {...bound("from")} />
            </Field>
            <Field label="To" hint="By default now">
              <input type="date" {...bound("to")} />
            </Field>
          </div>
        )}
        {asked.map((p) => (
          <Field
            key={p.name}
            label={p.name}
            hint={`${capital(p.type)}, ${p.default ? `by default ${p.default}` : p.required ? "required" : "optional"}`}
            problem={values[p.name] || !p.required ? problems[p.name] : undefined}
          >
            <Input parameter={p} value={values[p.name] ?? ""} set={(value) => setValues({ ...values, [p.name]: value })} />
          </Field>
        ))}
        {mode === "rehearse" ? (
          <Field label="Limit" hint="The most records that each step reads, by default all">
            <input type="number" {...bound("limit")} />
          </Field>
        ) : (
          <Field label="Instance key" hint="Optional. A new key runs the same parameters again, and adds to what is there.">
            <input type="text" {...bound("instanceKey")} />
          </Field>
        )}
        {runs?.some((run) => run.label) && (
          <ul class="plan" aria-label="Planned runs">
            {runs.map((run) => (
              <li key={run.label}>
                <code>{run.label}</code> {run.result ? <Badge result={run.result} /> : <small>New</small>}
              </li>
            ))}
          </ul>
        )}
        {job.command && (
          <small>
            It runs on this machine, as <code class="verbatim">{job.command}</code>
          </small>
        )}
        <Problem text={error ?? problems[""]} />
        <footer>
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button
            type="submit"
            class="primary"
            disabled={busy || (checked.text === text && !runs) || (mode === "backfill" && checked.text !== text)}
          >
            {mode === "backfill" && runs ? `Create ${plural(runs.length, "run")}` : capital(mode)}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

function Input({ parameter, value, set }: { parameter: Parameter; value: string; set: (value: string) => void }) {
  const choices = parameter.enum ?? (parameter.type === "bool" ? ["true", "false"] : undefined);
  if (choices) {
    return (
      <select data-first value={value} onChange={(event) => set(event.currentTarget.value)}>
        <option value="" />
        {choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  }
  if (parameter.type === "date") return <input data-first type="date" {...typed(value, set)} />;
  // A number is typed as text, since a browser would round or drop what it does not take for one.
  return <input data-first placeholder={parameter.type === "timestamp" ? "2026-12-30T02:00:00Z" : undefined} {...typed(value, set)} />;
}

const typed = (value: string, set: (value: string) => void) => ({
  value,
  onInput: (event: { currentTarget: { value: string } }) => set(event.currentTarget.value),
});
