import { capital, count } from "../format";
import type { Concern, Result } from "../model";
import { jobPath, runPath, withQuery } from "../route";
import { Icon } from "./icon";
import { Badge } from "./result";
import { When } from "./states";

const unfinished: Partial<Record<Result, string>> = {
  stopped: "It is unfinished. Restart or abandon it.",
  undone: "Its rows were taken back, and it has not run again.",
};

export function Concerns({ concerns, namespaces }: { concerns: Concern[]; namespaces?: boolean }) {
  return (
    <ul class="concerns">
      {concerns.map((c) => (
        <li key={[c.namespace, c.job, c.id, c.result].join("/")}>
          <a
            class="concern"
            href={c.id ? runPath(c, c.id) : withQuery(jobPath(c), { day: c.result === "missing" ? c.label : undefined })}
            data-row
          >
            <Badge result={c.result} />
            <span class="subject">
              <span>
                <strong>{c.job}</strong> {namespaces && <span class="tag">{c.namespace}</span>} <code>{c.label}</code>
              </span>
              <span class="reason">{c.message || capital(unfinished[c.result] ?? "")}</span>
            </span>
            <When time={c.since} />
            <Icon name="right" />
          </a>
          {c.more && (
            <a class="more" href={withQuery(jobPath(c), { result: c.result })}>
              and {count(c.more)} more of {c.job}
            </a>
          )}
        </li>
      ))}
    </ul>
  );
}
