import type { SessionDiff, Spent, ToolCount } from "@runledger/diff";
import { type ReactNode, useState } from "react";
import { costText, count, number } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";
import { Outcome, SIDES } from "./sides.tsx";

const FIGURES = [
  ["requests", "Requests"],
  ["inputTokens", "Input tokens"],
  ["cacheReadTokens", "Cache read"],
  ["cacheWriteTokens", "Cache write"],
  ["outputTokens", "Output tokens"],
] as const;
const PERIODS = { since: "Since the parting", total: "In all" };
/** A long table starts with this many rows, so that the calls below it stay near. */
const FEW_TOOLS = 6;
type Period = keyof typeof PERIODS;

interface Row {
  key: string;
  label: ReactNode;
  /** A, B and their difference. */
  cells(period: Period): string[];
}

const withSign = (value: number | null, text: string): string => ((value ?? 0) > 0 ? `+${text}` : text);
/** A figure that is not known is `undefined`. */
function cellsOf(a: number | undefined, b: number | undefined): string[] {
  const text = (value: number | undefined): string => (value === undefined ? "unknown" : number(value));
  return [text(a), text(b), a === undefined || b === undefined ? "unknown" : withSign(b - a, number(b - a))];
}

/** A table for each period, so that they can stand side by side or one over the other. */
function Tables({ diff, heading, rows }: { diff: SessionDiff; heading: string; rows: Row[] }): ReactNode {
  const periods: Period[] = diff.parting ? ["since", "total"] : ["total"];
  return (
    <div className="periods">
      {periods.map((period) => (
        <table key={period} aria-label={`${heading}: ${PERIODS[period]}`}>
          <thead>
            <tr>
              {[PERIODS[period], "A", "B", "B − A"].map((title) => (
                <th key={title} scope="col">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ key, label, cells }) => {
              const [a, b, difference] = cells(period);
              return (
                <tr key={key}>
                  <th scope="row">{label}</th>
                  <td>{a}</td>
                  <td>{b}</td>
                  <td className={/[1-9]/.test(difference ?? "") ? "name" : "muted"}>{difference}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      ))}
    </div>
  );
}

function notesOf(diff: SessionDiff): string[] {
  const { shared, own, total, threads } = diff.usage;
  const notes = [
    shared.requests > 0 &&
      `In all, each side includes ${count(shared.requests, "shared request")}, paid for only once: ${costText(shared)}.`,
    SIDES.some((side) => own[side].requests !== total[side].requests) &&
      `Without what it inherits, A has cost ${costText(own.a)} and B ${costText(own.b)}.`,
    ...SIDES.flatMap((side) => {
      const [name, { withoutUsage }] = [side.toUpperCase(), total[side]];
      return [
        diff[side].threads > 0 &&
          `${name} includes ${count(diff[side].threads, "thread")}, at ${costText(threads[side])}.`,
        withoutUsage && `${name} has ${count(withoutUsage, "request")} with no recorded usage, whose cost is left out.`,
      ];
    }),
    "What threads say is not compared, and subagents have bills of their own.",
  ];
  return notes.flatMap((note) => note || []);
}

export function Usage({ diff }: { diff: SessionDiff }): ReactNode {
  const { usage } = diff;
  const rows = FIGURES.map(([name, label]): Row => {
    const figure = (side: Spent["a"]): number | undefined =>
      name !== "requests" && side.withoutUsage === side.requests ? undefined : side[name];
    const cells = (period: Period): string[] => cellsOf(figure(usage[period].a), figure(usage[period].b));
    return { key: name, label: name.startsWith("cache") ? <span className="within">{label}</span> : label, cells };
  });
  const costs = (period: Period): string[] => {
    const { a, b, difference } = usage[period];
    return [costText(a), costText(b), withSign(difference.cost, costText(difference))];
  };
  return (
    <section className="card" aria-labelledby="diff-usage">
      <header className="bar spread">
        <h2 id="diff-usage">Tokens and cost</h2>
        <span className="muted">US dollars at list prices</span>
      </header>
      <Tables diff={diff} heading="Tokens and cost" rows={[...rows, { key: "cost", label: "Cost", cells: costs }]} />
      <p className="footnote muted">{notesOf(diff).join(" ")}</p>
    </section>
  );
}

export function Tools({ diff }: { diff: SessionDiff }): ReactNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const showsAll = isUnfolded || !diff.parting || diff.tools.length <= FEW_TOOLS + 2;
  const change = ({ since }: ToolCount): number => Math.abs(since.difference);
  const largest = new Set(diff.tools.toSorted((one, other) => change(other) - change(one)).slice(0, FEW_TOOLS));
  const rows = diff.tools
    .filter((row) => showsAll || largest.has(row))
    .map(
      (row): Row => ({
        key: JSON.stringify([row.tool, row.outcome]),
        label: (
          <>
            <bdi>{plain(row.tool ?? "(erased)")}</bdi> <Outcome outcome={row.outcome} />
          </>
        ),
        cells: (period) => cellsOf(row[period].a, row[period].b),
      }),
    );
  if (rows.length === 0) return null;
  return (
    <section className="card" aria-labelledby="diff-tools">
      <header className="bar spread">
        <h2 id="diff-tools">Tools and outcomes</h2>
        {!showsAll && (
          <button type="button" className="link" onClick={() => setUnfolded(true)}>
            These differ most. Show all {number(diff.tools.length)}
          </button>
        )}
      </header>
      <Tables diff={diff} heading="Tools and outcomes" rows={rows} />
    </section>
  );
}
