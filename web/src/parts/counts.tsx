import { count, plural } from "../format";
import type { Counts, Run } from "../model";
import { stepResult, stepWord } from "./graph";
import { Badge } from "./result";
import { Card } from "./states";

const skipped = (c: Counts) => c.readSkip + c.processSkip + c.writeSkip;

/** Sum shows where every record of the input has gone. Those that could not be read count too. */
export function Sum({ run }: { run: Run }) {
  const { counts, rejects, steps = [] } = run.report;
  if (!counts) return null;
  const total = counts.read + counts.readSkip;
  const shares = [
    { name: run.rehearsal ? "would be written" : "written", tone: "green", value: counts.write },
    { name: "filtered", tone: "grey", value: counts.filter },
    { name: "rejected", tone: "amber", value: rejects?.remaining ?? skipped(counts) },
    ...(rejects?.mended ? [{ name: "mended", tone: "accent", value: rejects.mended }] : []),
  ];
  const addsUp = shares.reduce((sum, share) => sum + share.value, 0) === total;
  return (
    <Card title="Records" aside={<small>{plural(counts.commit, "commit")}</small>}>
      <p class="sum">
        <span>
          <strong>{count(total)}</strong> <small>read</small>
        </span>
        {shares.map((share, i) => [
          <b key={`${share.name} sign`}>{i > 0 ? " + " : addsUp ? " = " : " ≠ "}</b>,
          <span key={share.name}>
            <strong>{count(share.value)}</strong> <small class={`swatch ${share.tone}`}>{share.name}</small>
          </span>,
        ])}
      </p>
      <div class="shares" aria-hidden="true">
        {shares.map((share) => share.value > 0 && <i key={share.name} class={share.tone} style={{ flexGrow: share.value }} />)}
      </div>
      {steps.length > 0 && (
        <div class="scroll">
          <table>
            <thead>
              <tr>
                <th>Step</th>
                <th>Result</th>
                {["Read", "Written", "Filtered", "Skipped"].map((name) => (
                  <th key={name} class="number">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {steps.map((step) => {
                const result = stepResult(step, run.result);
                const c = step.counts;
                return (
                  <tr key={step.name}>
                    <td>
                      {step.name}
                      {[...(step.guarantee === "AtLeastOnce" && c.read > 0 ? ["At least once"] : []), ...(step.notes ?? [])].map((note) => (
                        <small key={note}>{note}</small>
                      ))}
                    </td>
                    <td>
                      <Badge result={result} word={result === "rejects" ? "With rejects" : stepWord(result)} />
                    </td>
                    <td class="number">{count(c.read + c.readSkip)}</td>
                    <td class="number">{count(c.write)}</td>
                    <td class="number">{count(c.filter)}</td>
                    <td class="number">{count(skipped(c))}</td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}

export function PartsOfSteps({ run }: { run: Run }) {
  return run.parts?.map(({ step, all, completed, begun = [] }) => {
    const working = begun.filter((part) => part.percent < 100);
    const done = Math.min(all - working.length, Math.max(completed, begun.length - working.length));
    return (
      <Card key={step} title={`Parts of ${step}`} aside={<small>{`${count(done)} of ${count(all)} completed`}</small>}>
        <div class="parts" aria-hidden="true">
          {Array.from({ length: Math.min(all, 400) }, (_, i) => (
            <i key={i} class={i < done ? "green" : i < done + working.length ? "accent" : ""} />
          ))}
        </div>
        {working.map((part) => (
          <div key={part.index} class="part">
            <span>Part {part.index}</span>
            <progress max={100} value={part.percent} />
            <small>{plural(part.read, "record")}</small>
          </div>
        ))}
      </Card>
    );
  });
}
