// The dialog that says what stop, restart, abandon or undo will do to the data, and then does it.
import { useState } from "preact/hooks";
import { type JobRef, post, useSubmit } from "../api";
import { capital } from "../format";
import type { Action, Offer, Run, Started } from "../model";
import { Dialog, Field } from "../parts/dialog";
import { Problem } from "../parts/states";
import { go, here, runPath, withQuery } from "../route";

export function ActionDialog({ job, run, offer: { verb, effects } }: { job: JobRef; run: Run; offer: Offer }) {
  const [from, setFrom] = useState("");
  const [confirm, setConfirm] = useState("");
  const close = () => go(here({ do: undefined }), { replace: true });
  const { submit, busy, error } = useSubmit(async () => {
    const action: Action = { verb, from, confirm: confirm.trim() };
    const { name } = await post<Started>(`${runPath(job, run.id)}/actions`, action);
    go(withQuery(runPath(job, run.id), { request: name }), { replace: true });
  });
  const ownRequest = (run.request?.purpose ?? "restart") === verb ? run.request?.failure : undefined;
  const refusal = verb === "restart" ? (ownRequest ?? run.report.failure) : ownRequest;
  const said = from
    ? [
        `The checkpoints of ${from} and of the steps after it are discarded, and those steps start again.`,
        "The rows that they wrote with a loadId are deleted first. Before it writes any other record again, it stops and asks.",
      ]
    : effects;
  const destructive = verb === "undo" || verb === "abandon" || from !== "" || confirm !== "";
  return (
    <Dialog title={`${capital(verb)} ${job.job} ${run.label}`.trim()} onClose={close}>
      <form onSubmit={submit}>
        <ul class="effects" aria-label="What it does to the data">
          {said.map((effect) => (
            <li key={effect}>{effect}</li>
          ))}
        </ul>
        {verb === "restart" && run.result !== "undone" && run.report.steps && (
          <Field label="Go on from" hint="Choose a step only to do its work again.">
            <select value={from} onChange={(event) => setFrom(event.currentTarget.value)}>
              <option value="">The last commit</option>
              {run.report.steps.map(({ name }) => (
                <option key={name} value={name}>
                  The beginning of {name}
                </option>
              ))}
            </select>
          </Field>
        )}
        {refusal?.confirm && (
          <>
            <p class="notice rejects verbatim">{capital(refusal.message)}</p>
            <Field label="Confirmation code" hint="Type the code only once you have done as that says. It overrules the refusal.">
              <input value={confirm} autocomplete="off" onInput={(event) => setConfirm(event.currentTarget.value)} />
            </Field>
          </>
        )}
        <Problem text={error} />
        <footer>
          <button type="button" data-first onClick={close}>
            Cancel
          </button>
          <button type="submit" class={destructive ? "danger" : "primary"} disabled={busy}>
            {capital(verb)}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
