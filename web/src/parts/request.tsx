import { capital } from "../format";
import type { Request } from "../model";
import { here } from "../route";
import { isActive, Mark } from "./result";

/** Outcome says how what the user has asked for stands. */
export function Outcome({ request }: { request?: Request }) {
  if (!request) return null;
  const { result, failure, message } = request;
  const what = `The ${request.purpose ?? "run"}`;
  const done = result !== "failed" && result !== "stopped" && !isActive(result);
  const nothing = result === "noop" && !request.purpose;
  const title = isActive(result)
    ? `${what} is ${result}.`
    : nothing
      ? "Nothing was left to do."
      : `${what} has ${done ? "completed" : result}.`;
  const shown = done && !nothing ? "loaded" : result;
  return (
    <p class={`notice ${shown}`} role="status">
      <Mark result={shown} />
      <span class="verbatim">
        <strong>{title}</strong> {capital(failure?.message ?? message ?? "")}
      </span>
      {failure?.confirm && (
        <a class="button" href={here({ do: request.purpose ?? "restart" })}>
          Confirm
        </a>
      )}
    </p>
  );
}
