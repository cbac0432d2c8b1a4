import { BarController, BarElement, CategoryScale, Chart, LinearScale, Tooltip } from "chart.js";
import { useEffect, useRef } from "preact/hooks";
import { compact, count, dayName, duration, elapsed } from "../format";
import type { Entry, Job } from "../model";
import { go, runPath } from "../route";
import { useStore } from "../store";
import { dark } from "../theme";
import { Card } from "./states";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);

interface Series {
  name: string;
  /** tone names a colour of the style sheet. */
  tone: string;
  of: (entry: Entry) => number;
}

interface Measure {
  title: string;
  series: Series[];
  tick: (value: number) => string;
  exact: (value: number) => string;
}

const measures: Measure[] = [
  {
    title: "Records",
    series: [
      { name: "Written", tone: "green", of: (e) => e.written },
      { name: "Filtered", tone: "grey", of: (e) => e.filtered },
      { name: "Mended", tone: "accent", of: (e) => e.mended },
      { name: "Rejected", tone: "amber", of: (e) => e.remaining },
    ],
    tick: compact,
    exact: count,
  },
  {
    title: "Duration",
    series: [{ name: "Latest execution", tone: "accent", of: (e) => (e.started ? elapsed(e.started, e.ended) : 0) }],
    tick: (ms) => (ms === 0 ? "0" : duration(ms)),
    exact: duration,
  },
];

export function Charts({ job }: { job: Job }) {
  return (
    <div class="stack">
      {measures.map((measure) => (
        <Card
          key={measure.title}
          title={measure.title}
          aside={
            <div class="series">
              {measure.series.map(({ name, tone }) => (
                <span key={name} class={`swatch ${tone}`}>
                  {name}
                </span>
              ))}
            </div>
          }
        >
          {job.recent ? <Bars job={job} measure={measure} /> : <p class="nothing">No run has ended yet.</p>}
        </Card>
      ))}
    </div>
  );
}

function Bars({ job, measure }: { job: Job; measure: Measure }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const isDark = useStore(dark);
  const entries = job.recent ?? [];
  // It is drawn again only if what it shows has changed.
  useEffect(() => {
    if (!canvas.current) return;
    const style = getComputedStyle(canvas.current);
    const colour = (name: string) => style.getPropertyValue(`--${name}`);
    const ticks = { color: colour("muted"), font: { family: style.fontFamily, size: 11 } };
    const chart = new Chart(canvas.current, {
      type: "bar",
      data: {
        labels: entries.map((entry) => dayName(entry.day)),
        datasets: measure.series.map(({ name, tone, of }) => ({
          label: name,
          data: entries.map(of),
          backgroundColor: colour(tone),
          maxBarThickness: 22,
          borderRadius: 2,
          // A cluster's times are whole seconds, so a quick run would have no bar.
          minBarLength: measure.series.length === 1 ? 2 : undefined,
        })),
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        onClick: (_, [bar]) => {
          const entry = bar && entries[bar.index];
          if (entry) go(runPath(job, entry.id));
        },
        scales: {
          x: {
            stacked: true,
            grid: { display: false },
            border: { color: colour("line") },
            ticks: { ...ticks, maxRotation: 0, maxTicksLimit: 7 },
          },
          y: {
            stacked: true,
            grid: { color: colour("line") },
            border: { display: false },
            ticks: { ...ticks, maxTicksLimit: 4, precision: 0, callback: (value) => measure.tick(Number(value)) },
          },
        },
        plugins: { tooltip: { callbacks: { label: (item) => ` ${item.dataset.label}: ${measure.exact(Number(item.raw))}` } } },
      },
    });
    return () => chart.destroy();
  }, [JSON.stringify(entries), isDark]);
  return (
    <div class="chart">
      <canvas ref={canvas} role="img" aria-label={`${measure.title} of the latest instances, which the table below lists`} />
    </div>
  );
}
