import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Live, Refusal } from "../api";
import { capital, moment, relative } from "../format";
import { restoreScroll } from "../route";
import { Icon, type IconName } from "./icon";

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

export function Loading({ what }: { what?: string }) {
  return (
    <div class="loading" role="status" aria-busy="true" aria-label="Loading">
      {what ? <p>{what}</p> : <div class="skeleton" />}
      <div class="skeleton" />
      <div class="skeleton" />
    </div>
  );
}

const titles: Record<number, string> = { 401: "You are not signed in", 403: "You may not see this", 404: "This is not here" };

export function Refused({ error, children }: { error: Refusal; children?: ComponentChildren }) {
  const denied = error.status === 401 || error.status === 403;
  return (
    <Empty icon={denied ? "lock" : error.status === 404 ? "search" : "rejects"} title={titles[error.status] ?? "This could not be loaded"}>
      <p class="verbatim">{capital(error.message)}</p>
      {children ?? (error.status !== 401 && <a href="/">Go to the overview</a>)}
    </Empty>
  );
}

/** Await shows a screen's data, or why there is none. */
export function Await<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  const ready = live.data !== undefined;
  useLayoutEffect(() => {
    if (ready) restoreScroll();
  }, [ready]);
  if (live.data !== undefined) return <>{children(live.data)}</>;
  return live.error ? <Refused error={live.error} /> : <Loading />;
}

export function Card({ title, aside, children }: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** useNow draws its component again as time passes. */
export function useNow(every: number) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), every);
    return () => clearInterval(timer);
  }, [every]);
  return Date.now();
}

export function When({ time }: { time?: string }) {
  const now = useNow(15_000);
  if (!time) return null;
  return (
    <time dateTime={time} title={moment(time)}>
      {relative(time, now)}
    </time>
  );
}

export function Denied({ reason }: { reason?: string }) {
  if (!reason) return null;
  return (
    <p class="denied">
      <Icon name="lock" />
      <span class="verbatim">{capital(reason)}</span>
    </p>
  );
}

export function Problem({ text }: { text?: string }) {
  return text ? (
    <p class="problem verbatim" role="alert">
      {capital(text)}
    </p>
  ) : null;
}
