// A session's cost, as `status` prints it.
import { dollars } from "@runledger/conversation/money";
import type { Cost } from "@runledger/runtime";
import { counted, number, oneLine, table } from "./output.ts";

type Amount = Cost["estimate"]["saving"];
type Miss = Cost["cacheMisses"]["latest"][number];

const LINES = {
  agent: "agent",
  imported: "imported",
  summaries: "our summaries",
  reads: "our Read rounds",
  retries: "failed requests",
} as const;
const CAUSES = { expiry: "expiry", edit: "our edits", caller: "the caller's changes", unknown: "unknown causes" };
const SHOWN_MISSES = 5;
const MAX_NAME_LENGTH = 60;

export function describeCost(cost: Cost): string[] {
  const { total, inheritedThrough } = cost;
  const inherited = inheritedThrough
    ? [`  Requests up to seq ${inheritedThrough} are on the bill of the fork's parent.`]
    : [];
  if (total.requests === 0) return ["Cost         no request is recorded", ...inherited];
  if (total.usage.inputTokens === 0 && total.withoutUsage > 0)
    return [`Cost         unknown: no usage is recorded for ${counted(total.requests, "request")}`, ...inherited];
  return [...describeBill(cost), ...inherited, ...describeSaving(cost), ...describeMisses(cost.cacheMisses)];
}

function describeBill(cost: Cost): string[] {
  const { total, threads, models } = cost;
  const rows = Object.entries(LINES).flatMap(([name, label]) => {
    const line = cost[name as keyof typeof LINES];
    const isUnknown = line.withoutUsage === line.requests;
    return line.requests === 0
      ? []
      : [[label, counted(line.requests, "request"), isUnknown ? "unknown" : short(line, total)]];
  });
  const unpriced = models
    .filter(({ usd }) => usd === null)
    .map(({ model }) => oneLine(model ?? "an unnamed model", MAX_NAME_LENGTH));
  const notes = [
    threads.count > 0 && `Of that, ${short(threads, total)} is in ${counted(threads.count, "thread")}.`,
    total.withoutUsage > 0 && `That leaves out ${counted(total.withoutUsage, "request")} with no recorded usage.`,
    unpriced.length > 0 && `The cost in money is unknown, because ${unpriced.join(", ")} has no known price.`,
  ];
  const share = Math.round((total.usage.cacheReadTokens / (total.usage.inputTokens || 1)) * 100);
  return [
    `Cost         ${both(total)}; ${counted(total.requests, "request")}, ${share}% of input cached`,
    ...indented([...(rows.length > 1 ? table(rows) : []), ...notes]),
  ];
}

function describeSaving({ total, imported, estimate }: Cost): string[] {
  if (imported.requests === total.requests) return ["Saving       none: all its requests were imported"];
  const { untouched, unrecorded, saving, overflows, markedRequests } = estimate;
  const isInMoney = saving.usd !== null && untouched.usd;
  const share = isInMoney ? (saving.usd ?? 0) / isInMoney : saving.tokens / (untouched.tokens || 1);
  const loss = share < 0 ? ": it cost more with runledger" : "";
  return [
    `Untouched    ${both(untouched)} (estimate)`,
    `Saving       ${short(saving, saving)}, or ${(share * 100).toFixed(1)}% (estimate)${loss}`,
    ...indented([
      unrecorded.tokens > 0 && `That is after about ${short(unrecorded, saving)} for summaries with no recorded usage.`,
      markedRequests > 0 &&
        `Without our cache markers, ${counted(markedRequests, "request")} would not have been cached.`,
      overflows > 0 &&
        `Untouched, it would have filled the window ${counted(overflows, "time")}. Compacting then is counted as free.`,
    ]),
  ];
}

function describeMisses({ latest, ...byCause }: Cost["cacheMisses"]): string[] {
  if (latest.length === 0) return [];
  const counts = Object.entries(CAUSES).flatMap(([cause, label]) => {
    const { misses } = byCause[cause as keyof typeof CAUSES];
    return misses > 0 ? `${number(misses)} from ${label}` : [];
  });
  const shown = latest.slice(-SHOWN_MISSES);
  const rows = shown.map((miss) => [
    `${miss.thread === undefined ? "" : `${oneLine(miss.thread, MAX_NAME_LENGTH)} `}#${miss.answer}`,
    miss.tokens,
    `tokens: ${causeOf(miss)}`,
  ]);
  return [
    `Cache misses ${counts.join(", ")}${latest.length > shown.length ? ". The latest:" : ""}`,
    ...indented(table(rows)),
  ];
}

function causeOf(miss: Miss): string {
  switch (miss.cause) {
    case "expiry":
      return `expired in a pause of ${duration(miss.pauseMs)}`;
    case "edit":
      return `${miss.edit === "read-tool" ? "we added or removed Read" : `our ${miss.edit}`} at #${miss.seq}`;
    case "unknown":
      return "the ledger does not show why";
    case "caller":
      if (miss.changed === "model") return "the caller changed the model";
      if (miss.changed === "parameter") return `the caller changed ${miss.parameter}`;
      if (miss.changed === "message") return `the caller changed message #${miss.message} at #${miss.seq}`;
      if (miss.changed === "compaction") return `the caller compacted at #${miss.seq}`;
      return `the caller changed the ${miss.changed === "system" ? "system prompt" : "tools"} at #${miss.seq}`;
  }
}

function duration(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (minutes < 2) return `${Math.round(ms / 1000)} s`;
  return minutes < 120 ? `${minutes} min` : `${number(Math.round(minutes / 60))} h`;
}

function both({ usd, tokens }: Amount): string {
  return `${usd === null ? "" : `${dollars(usd)}, or `}${counted(tokens, "plain input token")}`;
}

/** In money if `whole` is, so that the parts of a sum have one unit. */
function short({ usd, tokens }: Amount, whole: Amount): string {
  return usd === null || whole.usd === null ? counted(tokens, "token") : dollars(usd);
}

function indented(lines: (string | false)[]): string[] {
  return lines.flatMap((line) => (line ? `  ${line}` : []));
}
