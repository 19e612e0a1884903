import type { ReactNode } from "react";
import { useRead } from "../data/queries.ts";
import type { Cost } from "../data/types.ts";
import { count, dollars, number, percent } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { CAUSES } from "./misses.tsx";

interface Figure {
  value: string;
  notes: (string | false | undefined)[];
}

function spending({ total, threads, models, inheritedThrough }: Cost): Figure {
  const unpriced = models.filter(({ usd }) => usd === null).map(({ model }) => plain(model ?? "an unnamed model"));
  return {
    value: dollars(total.usd),
    notes: [
      count(total.requests, "request"),
      unpriced.length > 0 &&
        `${count(total.tokens, "plain input token")}, with no known price for ${unpriced.join(", ")}`,
      total.withoutUsage > 0 && `${number(total.withoutUsage)} with no recorded usage`,
      threads.count > 0 && `${dollars(threads.usd)} in ${count(threads.count, "thread")}`,
      inheritedThrough !== undefined && `up to #${inheritedThrough} is on the parent's bill`,
    ],
  };
}

function saving({ total, imported, estimate: { saving, untouched, unrecorded } }: Cost): Figure {
  if (total.requests > 0 && imported.requests === total.requests)
    return { value: "none", notes: ["all its requests were imported"] };
  if (untouched.tokens === 0) return { value: "unknown", notes: ["there is no usage to estimate it from"] };
  const share = saving.usd !== null && untouched.usd ? saving.usd / untouched.usd : saving.tokens / untouched.tokens;
  const without = untouched.usd === null ? count(untouched.tokens, "plain input token") : dollars(untouched.usd);
  return {
    value: saving.usd === null ? count(saving.tokens, "token") : dollars(saving.usd),
    notes: [
      `${percent(share, 1)} of ${without} untouched`,
      unrecorded.tokens > 0 &&
        `after about ${unrecorded.usd === null ? count(unrecorded.tokens, "token") : dollars(unrecorded.usd)} for summaries with no usage`,
      share < 0 && "it cost more with runledger",
    ],
  };
}

function caching({ total: { usage } }: Cost): Figure {
  return {
    value: percent(usage.cacheReadTokens / usage.inputTokens),
    notes: [`${number(usage.cacheReadTokens)} of ${count(usage.inputTokens, "token")}`],
  };
}

function missing({ cacheMisses }: Cost): Figure {
  const causes = Object.entries(CAUSES).map(([cause, name]) => ({
    name,
    ...cacheMisses[cause as keyof typeof CAUSES],
  }));
  const sum = (field: "misses" | "tokens"): number => causes.reduce((all, each) => all + each[field], 0);
  return {
    value: number(sum("misses")),
    notes: [sum("tokens") > 0 && `${count(sum("tokens"), "token")} paid for again`],
  };
}

const FIGURES = { Cost: spending, "Saving (estimate)": saving, "Input cached": caching, "Large cache misses": missing };

/** The figures of `runledger status`, from the same route. */
export function CostSummary({ id }: { id: string }): ReactNode {
  const { data, error } = useRead<{ cost: Cost }>(id, "status");
  if (error) return <Failure error={error} />;
  if (data?.cost.total.usage.inputTokens === 0) {
    return (
      <section className="card note muted" aria-label="Cost and saving">
        Cost <b>unknown</b> · {spending(data.cost).notes.filter(Boolean).join(" · ")}
      </section>
    );
  }
  return (
    <section className="card" aria-label="Cost and saving" aria-busy={!data}>
      <dl className="figures">
        {Object.entries(FIGURES).map(([name, figureOf]) => {
          const { value = "…", notes = [] } = data ? figureOf(data.cost) : {};
          return (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <b>{value}</b> <span className="muted">{notes.filter(Boolean).join(" · ")}</span>
              </dd>
            </div>
          );
        })}
      </dl>
    </section>
  );
}
