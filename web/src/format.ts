const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (n: number) => whole.format(Math.round(n));
export const compact = (n: number) => short.format(n);
export const plural = (n: number, word: string, words = `${word}s`) => `${count(n)} ${n === 1 ? word : words}`;
export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(ms: number) {
  const seconds = Math.round(ms / 1000);
  if (ms <= 0) return "under 1 s";
  if (ms < 1000) return `${Math.ceil(ms)} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/** elapsed is up to now, if there is no end. */
export const elapsed = (start: string, end?: string) => (end ? Date.parse(end) : Date.now()) - Date.parse(start);

export function relative(time: string, now: number) {
  const minutes = (Date.parse(time) - now) / 60_000;
  const size = Math.abs(minutes);
  if (size < 1) return minutes > 0.1 ? "within a minute" : "just now";
  const text = size < 60 ? `${Math.floor(size)} min` : size < 2880 ? `${Math.floor(size / 60)} h` : `${Math.floor(size / 1440)} days`;
  return minutes > 0 ? `in ${text}` : `${text} ago`;
}

const moments = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });
const days = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

export const moment = (time: string | Date) => moments.format(new Date(time));

// A day is a date without a zone, such as 2026-12-30.
export const dayName = (day: string) => days.format(new Date(day));
export const addDays = (day: string, n: number) => new Date(Date.parse(day) + n * 86_400_000).toISOString().slice(0, 10);
export const monday = (day: string) => addDays(day, -((new Date(day).getUTCDay() + 6) % 7));

/** scheduleName puts the commonest kind of schedule in words, and leaves any other as it is written. */
export function scheduleName({ schedule = "", zone = "UTC" }: { schedule?: string; zone?: string }) {
  const [, minute, hour] = /^(\d\d?) (\d\d?) \* \* \*$/.exec(schedule) ?? [];
  return `${minute && hour ? `Daily at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` : schedule} ${zone}`;
}
