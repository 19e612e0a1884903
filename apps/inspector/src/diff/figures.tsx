import type { SessionDiff, Spent } from "@runledger/diff";
import type { ReactNode } from "react";
import { costText } from "../overview/money.tsx";
import { count, number } from "../ui/format.ts";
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
type Period = keyof typeof PERIODS;

interface Row {
  key: string;
  label: ReactNode;
  /** A, B and their difference. */
  cells(period: Period): string[];
}

const withSign = (value: number | null, text: string): string => ((value ?? 0) > 0 ? `+${text}` : text);
const cellsOf = (a: number, b: number, difference: number): string[] => [
  number(a),
  number(b),
  withSign(difference, number(difference)),
];
const money = (totals: Spent["difference"]): string => costText({ ...totals, requests: 1 });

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
      `Both sides in all hold the ${count(shared.requests, "shared request")}, paid for once: ${money(shared)}.`,
    SIDES.some((side) => own[side].requests !== total[side].requests) &&
      `Without what it inherits, A has cost ${money(own.a)} and B ${money(own.b)}.`,
    ...SIDES.flatMap((side) => {
      const [name, { withoutUsage }] = [side.toUpperCase(), total[side]];
      return [
        diff[side].threads > 0 &&
          `${name} includes ${count(diff[side].threads, "thread")}, at ${money(threads[side])}.`,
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
    const cells = (period: Period): string[] =>
      cellsOf(usage[period].a[name], usage[period].b[name], usage[period].difference[name]);
    return { key: name, label: name.startsWith("cache") ? <span className="within">{label}</span> : label, cells };
  });
  const costs = (period: Period): string[] => {
    const { a, b, difference } = usage[period];
    return [money(a), money(b), withSign(difference.cost, money(difference))];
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
  const rows = diff.tools.map(
    (row): Row => ({
      key: JSON.stringify([row.tool, row.outcome]),
      label: (
        <>
          <bdi>{plain(row.tool ?? "(erased)")}</bdi> <Outcome outcome={row.outcome} />
        </>
      ),
      cells: (period) => cellsOf(row[period].a, row[period].b, row[period].difference),
    }),
  );
  if (rows.length === 0) return null;
  return (
    <section className="card" aria-labelledby="diff-tools">
      <header>
        <h2 id="diff-tools">Tools and outcomes</h2>
      </header>
      <Tables diff={diff} heading="Tools and outcomes" rows={rows} />
    </section>
  );
}
