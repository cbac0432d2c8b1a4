import { addDays, compact, dayName, monday, plural } from "../format";
import type { Job, Result } from "../model";
import { go, here, useQuery } from "../route";
import { Icon } from "./icon";
import { Badge, dayPath, describeDay, Mark } from "./result";
import { Card } from "./states";

const weeks = 5;
const legend: Result[] = ["loaded", "rejects", "noop", "failed", "missing"];
const moves: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 };

/** move goes to the next day in an arrow's direction that has something to open. */
function move(event: KeyboardEvent, from: string) {
  const by = moves[event.key];
  if (!by) return;
  event.preventDefault();
  const ahead = Array.from({ length: 7 * weeks }, (_, i) => addDays(from, by * (i + 1)));
  ahead
    .map((day) => document.getElementById(`day-${day}`))
    .find(Boolean)
    ?.focus();
}

export function Calendar({ job }: { job: Job }) {
  const query = useQuery();
  const days = new Map(job.days?.map((day) => [day.day, day]));
  const newest = monday(job.days?.at(-1)?.day ?? job.today);
  const oldest = monday(job.days?.[0]?.day ?? job.today);
  const asked = query.get("week") ?? "";
  const last = /^\d{4}-\d\d-\d\d$/.test(asked) && Date.parse(asked) ? monday(asked) : newest;
  const first = addDays(last, -7 * (weeks - 1));
  const turn = (to: string) => () => go(here({ week: to < newest ? to : undefined }));
  const results = new Set([...legend, ...[...days.values()].map((day) => day.result)]);
  return (
    <Card
      title="Days"
      aside={
        <div class="pager">
          {dayName(first)} to {dayName(addDays(last, 6))} {addDays(last, 6).slice(0, 4)}
          <button type="button" class="quiet" aria-label="Earlier weeks" disabled={first <= oldest} onClick={turn(addDays(first, -7))}>
            <Icon name="left" />
          </button>
          <button type="button" class="quiet" aria-label="Later weeks" disabled={last >= newest} onClick={turn(addDays(last, 7 * weeks))}>
            <Icon name="right" />
          </button>
        </div>
      }
    >
      <div class="calendar">
        {["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].map((name) => (
          <small key={name}>{name}</small>
        ))}
        {Array.from({ length: 7 * weeks }, (_, i) => {
          const date = addDays(first, i);
          const day = days.get(date);
          const number = (
            <span class={date === job.today ? "date today" : "date"}>{date.endsWith("-01") ? dayName(date) : Number(date.slice(8))}</span>
          );
          if (!day) {
            return (
              <div key={date} class="day">
                {number}
              </div>
            );
          }
          return (
            <a
              key={date}
              id={`day-${date}`}
              class={`day ${day.result}`}
              href={day.id ? dayPath(job, day) : here({ day: date, page: undefined })}
              title={describeDay(day)}
              aria-label={describeDay(day)}
              aria-current={query.get("day") === date}
              onKeyDown={(event) => move(event, date)}
            >
              {number}
              <Mark result={day.result} />
              <small>{day.remaining > 0 ? plural(day.remaining, "reject") : day.written > 0 && compact(day.written)}</small>
            </a>
          );
        })}
      </div>
      <div class="legend">
        {[...results].map((result) => (
          <Badge key={result} result={result} />
        ))}
      </div>
    </Card>
  );
}
