// Strokes on a grid of 16 by 16.
const paths = {
  loaded: "M4 8.5l2.7 2.7L12 5.3",
  rejects: "M8 4v4.8M8 11.7v.1",
  noop: "M4.5 8h7",
  failed: "M4.8 4.8l6.4 6.4M11.2 4.8l-6.4 6.4",
  missing: "",
  running: "M8 3.5a4.5 4.5 0 1 1-4.5 4.5",
  waiting: "M4 8h.1M8 8h.1M12 8h.1",
  stopped: "M6 4.7v6.6M10 4.7v6.6",
  stuck: "M5 3.8h6L5 12.2h6z",
  late: "M8 3.8V8.3l3 1.9",
  undone: "M6 3.8L3.5 6.3 6 8.8M4 6.3h5.3a2.9 2.9 0 0 1 0 5.8H7.5",
  abandoned: "M11 4.5l-6 7",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5l3 3",
  moon: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5 5 0 0 0 7 7z",
  sun: "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.8h.1M8 6.8h.1M11.5 6.8h.1M5.5 9.5h5",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  play: "M5 3.2v9.6L12.5 8z",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  layers: "M2.5 4h11M4.5 8h7M6.5 12h3",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
