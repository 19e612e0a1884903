import type { UsageRow } from "@runledger/runtime";
import { type ReactNode, useState } from "react";
import type { Costs as Report } from "../data/types.ts";
import { change, useRoute } from "../shell/route.ts";
import { compact, costText, count, dollars } from "../ui/format.ts";
import { Await } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { DAY_MS, useCosts } from "./data.ts";
import { Cost, knownPart } from "./money.tsx";

/** The dearest models have a colour each, and the rest share the last. */
const COLOURS = 6;
const [MIN_DAYS, MAX_DAYS] = [14, 366];

const NO_USAGE = { requests: 0, inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0, cost: 0 };

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);
const nameOf = (model: string | null | undefined): string => plain(model ?? "no model named");

function grouped<Key>(rows: readonly UsageRow[], keyOf: (row: UsageRow) => Key): Map<Key, UsageRow[]> {
  const groups = new Map<Key, UsageRow[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return groups;
}

/** The sum of a day and a model. Either may be left out, for all of them. */
function sumIn({ rows, days, models, total }: Report, day?: string, model?: string | null): Report["total"] {
  if (model === undefined) return day === undefined ? total : (days.find(({ key }) => key === day) ?? NO_USAGE);
  if (day === undefined) return models.find(({ key }) => key === model) ?? NO_USAGE;
  return rows.find((row) => row.key === day && row.model === model) ?? NO_USAGE;
}

/** Every day up to the last that has a request. */
function daysOf(rows: readonly UsageRow[]): string[] {
  const [first, last] = [rows[0], rows.at(-1)].map((row) => Date.parse(row?.key ?? "")) as [number, number];
  const length = Math.min(MAX_DAYS, Math.max(MIN_DAYS, (last - first) / DAY_MS + 1));
  return Array.from({ length }, (_, at) => dayOf(last - (length - 1 - at) * DAY_MS));
}

/** A round amount that the highest bar fits under. */
function ceiling(amount: number): number {
  const unit = 10 ** Math.floor(Math.log10(amount));
  return ([1, 2, 3, 4, 6, 8].find((each) => each * unit >= amount) ?? 10) * unit;
}

interface BarsProps {
  rows: UsageRow[];
  sumOf(day: string): Report["total"];
  colourOf(row: UsageRow): number;
  onPoint(day: string | undefined): void;
}

function Bars({ rows, sumOf, colourOf, onPoint }: BarsProps): ReactNode {
  const [days, byDay] = [daysOf(rows), grouped(rows, ({ key }) => key)];
  const top = ceiling(Math.max(0.01, ...days.map((day) => knownPart(sumOf(day)))));
  return (
    <div className="days">
      <div className="scale muted" aria-hidden>
        <span>{dollars(top)}</span>
        <span>{dollars(top / 2)}</span>
        <span>$0</span>
      </div>
      <div className={days.length > 60 ? "bars dense" : "bars"}>
        {days.map((day) => {
          const parts = byDay.get(day);
          if (!parts) return <span key={day} />;
          const total = sumOf(day);
          const [enter, leave] = [(): void => onPoint(day), (): void => onPoint(undefined)];
          return (
            <button
              key={day}
              type="button"
              aria-label={`${day}: ${costText(total)}`}
              onClick={() => change({ from: day, to: day })}
              {...{ onMouseEnter: enter, onFocus: enter, onMouseLeave: leave, onBlur: leave }}
            >
              {parts
                .filter((row) => knownPart(row) > 0)
                .sort((a, b) => colourOf(a) - colourOf(b))
                .map((row) => (
                  <i
                    key={row.model}
                    data-colour={colourOf(row)}
                    style={{ height: `${(100 * knownPart(row)) / top}%` }}
                  />
                ))}
              {total.cost === null && <i className="unpriced" />}
            </button>
          );
        })}
      </div>
      <div className="dates muted" aria-hidden>
        <span>{days[0]}</span>
        <span className="optional">{days[days.length >> 1]}</span>
        <span>{days.at(-1)}</span>
      </div>
    </div>
  );
}

function Chart({ report }: { report: Report }): ReactNode {
  const chosen = useRoute().params.model || undefined;
  const [day, setDay] = useState<string>();
  const byModel = report.models.toSorted((a, b) => knownPart(b) - knownPart(a));
  const colourOf = ({ model }: Pick<UsageRow, "model">): number =>
    Math.min(
      COLOURS - 1,
      byModel.findIndex(({ key }) => key === model),
    );
  const rows = report.rows.filter(({ model }) => !chosen || model === chosen);
  const pointed = report.days.some(({ key }) => key === day) ? day : undefined;
  const shown = sumIn(report, pointed, chosen);
  const { requests, inputTokens, cacheReadTokens, outputTokens } = shown;
  return (
    <div className="stack">
      <p className="headline">
        <Cost of={shown} />
        <span className="muted dotted">
          {pointed && <span>{pointed}</span>}
          <span>{count(requests, "request")}</span>
          <span>{compact(inputTokens + outputTokens)} tokens</span>
          {inputTokens > 0 && <span>{Math.floor((100 * cacheReadTokens) / inputTokens)}% of input cached</span>}
        </span>
      </p>
      {rows.length > 0 && (
        <Bars rows={rows} sumOf={(each) => sumIn(report, each, chosen)} colourOf={colourOf} onPoint={setDay} />
      )}
      <ul className="models" aria-label="Models">
        {byModel.map(({ key: model, ...sum }) => (
          <li key={model ?? ""}>
            <button
              type="button"
              disabled={!model}
              aria-pressed={model === chosen}
              onClick={() => change({ model: model === chosen ? undefined : (model ?? undefined) })}
            >
              {knownPart(sum) > 0 ? <i data-colour={colourOf({ model })} /> : <i className="unpriced" />}
              <bdi>{nameOf(model)}</bdi> <Cost of={sumIn(report, pointed, model)} />
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Costs(): ReactNode {
  return (
    <section className="card" aria-labelledby="costs">
      <header className="bar spread">
        <h2 id="costs">Cost by day and model</h2>
        <span className="muted">US dollars at list prices</span>
      </header>
      <Await query={useCosts()}>
        {(report) =>
          report.rows.length > 0 ? <Chart report={report} /> : <p className="state muted">No request is recorded.</p>
        }
      </Await>
    </section>
  );
}
