import { graphlib, layout } from "@dagrejs/dagre";
import { useMemo } from "preact/hooks";
import { capital, plural } from "../format";
import type { Flow, Node, Result, StepStatus } from "../model";
import { Mark, words } from "./result";

interface Point {
  x: number;
  y: number;
}

function sizeOf({ kind, label }: Node, narrow: boolean) {
  if (kind === "join") return { width: 10, height: 10 };
  if (kind === "end") return { width: 28 + 7 * label.length, height: 28 };
  if (kind === "decider" || kind === "split") return { width: Math.min(280, Math.max(88, 28 + 8 * label.length)), height: 56 };
  return { width: Math.min(280, Math.max(narrow ? 148 : 168, 56 + 8 * label.length)), height: 56 };
}

/** curve rounds the corners of a line. */
function curve(points: Point[]) {
  const parts = points.map((point, i) => {
    const next = points[i + 1];
    if (i === 0 || !next) return `${i === 0 ? "M" : "L"}${point.x} ${point.y}`;
    return `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`;
  });
  return parts.join("");
}

function arrange({ nodes = [], edges = [] }: Flow, narrow: boolean) {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: narrow ? "TB" : "LR", nodesep: 16, ranksep: 44, marginx: 4, marginy: 4 });
  for (const node of nodes) graph.setNode(node.id, sizeOf(node, narrow));
  for (const [i, { from, to, label }] of edges.entries()) {
    graph.setEdge(from, to, label ? { width: 7 * label.length + 8, height: 16, labelpos: "c" } : {}, String(i));
  }
  layout(graph);
  const size: { width?: number; height?: number } = graph.graph();
  return {
    width: size.width ?? 0,
    height: size.height ?? 0,
    nodes: nodes.map((node) => {
      const { x, y }: Point = graph.node(node.id);
      const { width, height } = sizeOf(node, narrow);
      return { node, box: { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px` } };
    }),
    edges: edges.map((edge, i) => {
      const { points, x, y }: Point & { points: Point[] } = graph.edge(edge.from, edge.to, String(i));
      return { ...edge, key: i, path: curve(points), x, y };
    }),
  };
}

/** stepResult takes a step that has not ended to share the fate of its run. */
export function stepResult(step: StepStatus, run: Result): Result {
  if (step.batchStatus === "COMPLETED") return step.rejects?.remaining ? "rejects" : step.exitStatus.code === "NOOP" ? "noop" : "loaded";
  const ended: Record<string, Result> = { FAILED: "failed", STOPPED: "stopped", ABANDONED: "abandoned" };
  return ended[step.batchStatus] ?? run;
}

export const stepWord = (result: Result) => (result === "loaded" ? "Completed" : words[result]);

export function Graph({ flow, steps, run = "waiting" }: { flow: Flow; steps?: StepStatus[]; run?: Result }) {
  const narrow = innerWidth < 640;
  // Each answer brings a new copy of the same flow.
  const { width, height, nodes, edges } = useMemo(() => arrange(flow, narrow), [JSON.stringify(flow), narrow]);
  if (nodes.length === 0) return <p class="nothing">The job's steps are not known.</p>;
  return (
    <div class="graph">
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 8 8" refX="7.5" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 .5L8 4 0 7.5z" />
          </marker>
          {edges.map((edge) => (
            <g key={edge.key}>
              <path d={edge.path} marker-end="url(#arrow)" />
              {edge.label && (
                <text x={edge.x} y={edge.y}>
                  {edge.label}
                </text>
              )}
            </g>
          ))}
        </svg>
        <ul aria-label="Steps">
          {nodes.map(({ node, box }) => {
            const step = steps?.find(({ name }) => name === node.id);
            const result = step && stepResult(step, run);
            if (node.kind === "end" || node.kind === "join") {
              return (
                <li key={node.id} class={node.kind} style={box}>
                  {node.label}
                </li>
              );
            }
            const percent = step?.batchStatus !== "COMPLETED" && /\d+%/.exec(step?.progress ?? "")?.[0];
            const read = step ? step.counts.read + step.counts.readSkip : 0;
            // A decider or a split has no status of its own.
            const pending = steps && !step && node.kind !== "decider" && node.kind !== "split";
            const state = result ? (read > 0 ? plural(read, "record") : stepWord(result)) : pending ? "Not started" : capital(node.kind);
            return (
              <li
                key={node.id}
                class={`node ${result ?? (pending ? "pending" : "")}`}
                style={box}
                aria-label={`${node.label}: ${result ? stepWord(result) : state}`}
              >
                {result && <Mark result={result} />}
                <span>
                  <strong>{node.label}</strong>
                  <small>{[percent, state].filter(Boolean).join(" · ")}</small>
                </span>
                {percent && <i style={{ width: percent }} />}
              </li>
            );
          })}
        </ul>
      </div>
    </div>
  );
}
