import { capital, duration, elapsed, moment, plural } from "../format";
import type { Attempt, Run } from "../model";
import { stepWord } from "./graph";
import { isActive, Mark } from "./result";
import { Card, useNow } from "./states";

export function Timeline({ run }: { run: Run }) {
  const now = useNow(isActive(run.result) ? 1000 : 60_000);
  const attempts = run.attempts ?? [];
  const endOf = (a: Attempt) => (a.ended && !isActive(a.result) ? Date.parse(a.ended) : now);
  const first = Math.min(...attempts.map((a) => Date.parse(a.started)));
  const last = Math.max(...attempts.map(endOf));
  const share = (ms: number) => `${(100 * ms) / Math.max(last - first, 1)}%`;
  return (
    <Card title="Attempts">
      {attempts.length === 0 && <p class="nothing">{run.rehearsal ? "A rehearsal leaves no record." : "None is recorded."}</p>}
      <ol class="timeline">
        {attempts.map((a) => (
          <li key={a.started + a.label}>
            <Mark result={a.result} />
            <span>
              <strong>{capital(a.label)}</strong>{" "}
              <small>
                {[stepWord(a.result), a.reason, a.recoveries && plural(a.recoveries, "recovery", "recoveries")].filter(Boolean).join(" · ")}
              </small>
            </span>
            <small title={moment(a.started)}>{duration(elapsed(a.started, isActive(a.result) ? undefined : a.ended))}</small>
            <div class="track" aria-hidden="true">
              <span style={{ flexBasis: share(Date.parse(a.started) - first) }} />
              <i class={a.result} style={{ flexBasis: share(endOf(a) - Date.parse(a.started)) }} />
              {a.recovered && <b title="A new pod took over" style={{ left: share(Date.parse(a.recovered) - first) }} />}
            </div>
          </li>
        ))}
      </ol>
      {attempts.length > 0 && (
        <div class="axis">
          <small>{moment(new Date(first))}</small>
          <small>{moment(new Date(last))}</small>
        </div>
      )}
    </Card>
  );
}
