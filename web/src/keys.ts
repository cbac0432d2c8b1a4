import { go } from "./route";

export const shortcuts: [string, string][] = [
  ["/", "Search the jobs"],
  ["j", "Next row"],
  ["k", "Previous row"],
  ["Enter", "Open the row"],
  ["u", "Up one level"],
  ["← ↑ ↓ →", "Move through the days"],
  ["Esc", "Close a dialog"],
  ["?", "Show these keys"],
];

function step(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  const focused = document.activeElement;
  rows[focused instanceof HTMLElement && rows.includes(focused) ? rows.indexOf(focused) + by : 0]?.focus();
}

function search() {
  if (location.pathname !== "/") go("/#search");
  document.getElementById("search")?.focus();
}

export function listenToKeys(help: () => void) {
  const up = () => [...document.querySelectorAll<HTMLElement>(".crumbs a")].at(-1)?.click();
  const actions: Record<string, () => void> = { "/": search, j: () => step(1), k: () => step(-1), u: up, "?": help };
  const listener = (event: KeyboardEvent) => {
    const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    const action = actions[event.key];
    if (!action || typing || event.metaKey || event.ctrlKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  addEventListener("keydown", listener);
  return () => removeEventListener("keydown", listener);
}
