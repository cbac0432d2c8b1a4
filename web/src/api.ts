// Talks to the server, and keeps screens up to date.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Job } from "./model";
import { Store, useStore } from "./store";

export type JobRef = Pick<Job, "namespace" | "job">;

// The token leaves the address at once, so that a copied link does not give it away.
const opened = new URL(location.href);
const given = opened.searchParams.get("token");
if (given) {
  localStorage.setItem("token", given);
  opened.searchParams.delete("token");
  history.replaceState(null, "", opened);
}

/** Refusal is an answer of the server, or the lack of one if the status is 0. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** An outage may pass, so what was known stays on the screen. */
  get outage() {
    return this.status === 0 || this.status >= 500;
  }
}

const silence = "The view's server does not answer.";

export const asRefusal = (error: unknown) => (error instanceof Refusal ? error : new Refusal(0, silence));

async function ask(path: string, init: RequestInit, headers: Record<string, string>) {
  const token = localStorage.getItem("token");
  const response = await fetch(`/api${path}`, { ...init, headers: token ? { ...headers, Authorization: `Bearer ${token}` } : headers });
  if (!response.ok && response.status !== 304) throw new Refusal(response.status, (await response.text()).trim());
  return response;
}

export async function post<T>(path: string, body: object, signal?: AbortSignal): Promise<T> {
  return (await ask(path, { method: "POST", body: JSON.stringify(body), signal }, { "Content-Type": "application/json" })).json();
}

/** outage is why the screen is out of date, and since when. */
export const outage = new Store<{ message: string; since: Date } | undefined>(undefined);

const changes = new Store(0);

/** refresh makes every screen ask now. */
export const refresh = () => changes.set(changes.value + 1);

export interface Live<T> {
  data?: T;
  error?: Refusal;
}

const longestAnswer = 20_000;

/** useLive asks for a path again and again, after the pause that the last answer calls for. Data stays while only the query changes. */
export function useLive<T>(path: string, pause: (data?: T) => number = () => 2000, vital = true): Live<T> {
  const [subject] = path.split("?");
  const [live, setLive] = useState<Live<T> & { subject?: string }>({});
  const pauseAfter = useRef(pause);
  const changed = useStore(changes);
  useEffect(() => {
    const left = new AbortController();
    let timer = 0;
    let tag = "";
    let data: T | undefined;
    const poll = async () => {
      try {
        if (!document.hidden || data === undefined) {
          const signal = AbortSignal.any([left.signal, AbortSignal.timeout(longestAnswer)]);
          const response = await ask(path, { signal }, { "If-None-Match": tag });
          if (response.status !== 304) data = await response.json();
          if (left.signal.aborted) return;
          if (response.status !== 304) setLive({ subject, data });
          tag = response.headers.get("ETag") ?? "";
          if (vital) outage.set(undefined);
        }
      } catch (thrown) {
        if (left.signal.aborted) return;
        const error = asRefusal(thrown);
        tag = "";
        setLive((last) => ({ subject, error, data: error.outage && last.subject === subject ? last.data : undefined }));
        if (vital) outage.set(error.outage ? { message: error.message, since: outage.value?.since ?? new Date() } : undefined);
      }
      timer = window.setTimeout(poll, pauseAfter.current(data));
    };
    void poll();
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [path, subject, vital, changed]);
  return live.subject === subject ? live : {};
}

/** useSubmit runs one piece of work at a time, and keeps its refusal. */
export function useSubmit(work: () => Promise<void>) {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const submit = (event: Event) => {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    work()
      .then(() => setState({}))
      .catch((error: unknown) => setState({ error: asRefusal(error).message }))
      .finally(refresh);
  };
  return { ...state, submit };
}
