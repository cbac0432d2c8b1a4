// Everything that chooses what a screen shows is in its address.
import type { JobRef } from "./api";
import { Store, useStore } from "./store";

type Query = Record<string, string | undefined>;

export const address = new Store(location.href);

export const useQuery = () => new URL(useStore(address)).searchParams;

export const jobPath = ({ namespace, job }: JobRef) => `/jobs/${encodeURIComponent(namespace)}/${encodeURIComponent(job)}`;

export const runPath = (job: JobRef, id: string) => `${jobPath(job)}/runs/${encodeURIComponent(id)}`;

/** withQuery adds the values that are set to a path, and takes the others out. */
export function withQuery(path: string, query: Query) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.pathname + url.search;
}

/** here is this address with some values changed. */
export const here = (query: Query) => withQuery(location.href, query);

export function go(to: string, { replace = false } = {}) {
  const moves = new URL(to, location.href).pathname !== location.pathname;
  if (replace) {
    history.replaceState(history.state, "", to);
  } else {
    history.replaceState({ scroll: scrollY }, "");
    history.pushState(null, "", to);
  }
  address.set(location.href);
  if (moves) scrollTo(0, 0);
}

/** restoreScroll returns to the place that Back has led to, once the screen is tall enough to have it. */
export function restoreScroll() {
  const state: { scroll?: number } | null = history.state;
  if (state?.scroll) scrollTo(0, state.scroll);
}

addEventListener("popstate", () => address.set(location.href));

addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : undefined;
  if (!link?.startsWith("/") || link.startsWith("/assets/") || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link);
});
