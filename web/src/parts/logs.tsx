import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../api";
import type { Log, Run } from "../model";
import { isActive } from "./result";
import { Card, Problem } from "./states";

const mostLines = 2000;

/** Line makes the time, level and message of a line in slog's text or JSON stand out from the rest. */
function Line({ text }: { text: string }) {
  const [, time, level, message, rest] =
    /^time=(\S+) level=(\w+) msg=("(?:[^"\\]|\\.)*"|\S*)(.*)$/.exec(text) ??
    /^\{"time":"(\S+?)","level":"(\w+)","msg":("(?:[^"\\]|\\.)*"),?(.*)\}$/.exec(text) ??
    [];
  if (!time || !Date.parse(time)) return <div>{text || " "}</div>;
  return (
    <div>
      <span title={time}>{new Date(time).toLocaleTimeString("en-GB")}</span> <em data-level={level}>{level?.padEnd(5)}</em>{" "}
      {message?.replace(/^"|"$/g, "")} <span>{rest?.trim()}</span>
    </div>
  );
}

export function Logs({ path, run }: { path: string; run: Run }) {
  const working = isActive(run.result) || isActive(run.request?.result);
  // The query only makes it ask at once when the run has moved on.
  const live = useLive<Log[]>(`${path}/logs?at=${run.result}-${run.attempts?.length}`, () => (working ? 2000 : 10_000), false);
  const [filter, setFilter] = useState("");
  const box = useRef<HTMLPreElement>(null);
  // It follows the end, unless the reader has scrolled away from there.
  const following = useRef(!run.rehearsal);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  const logs = live.data?.filter((log) => log.text) ?? [];
  return (
    <Card
      title={run.rehearsal ? "Findings" : "Log"}
      aside={
        <input
          type="search"
          aria-label="Filter the lines"
          placeholder="Filter"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      }
    >
      <Problem text={live.error?.message} />
      {logs.length > 0 ? (
        <pre
          ref={box}
          class={run.rehearsal ? "code" : "code log"}
          onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
            following.current = scrollHeight - scrollTop - clientHeight < 8;
          }}
        >
          {logs.map((log) => (
            <div key={log.source}>
              {logs.length > 1 && <b>{log.source}</b>}
              {log.text
                .trimEnd()
                .split("\n")
                .filter((line) => line.toLowerCase().includes(filter.toLowerCase()))
                .slice(-mostLines)
                .map((line, i) => (
                  <Line key={i} text={line} />
                ))}
            </div>
          ))}
        </pre>
      ) : (
        !live.error && (
          <p class="nothing">
            {!live.data
              ? "Loading…"
              : working || !run.started
                ? "Nothing has been logged yet."
                : "No log is kept. That of a pod goes with the pod."}
          </p>
        )
      )}
    </Card>
  );
}
