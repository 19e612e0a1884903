import type { Cost } from "@runledger/runtime";
import { dollars } from "../money.ts";
import type { Contents, FileChange, Prompt } from "../schemas.ts";
import { counted, number } from "../words.ts";
import { anchorOf } from "./entry-html.ts";
import { dateTime, html, type Markup } from "./markup.ts";

type Change = FileChange & { session: number; prompt: Prompt | undefined };

/** A longer list of files starts folded, so that the conversation is in view. */
const MAX_OPEN_FILES = 12;

const fact = (name: string, value: string): Markup => html`<div><dt>${name}</dt><dd>${value}</dd></div>`;

/** The tokens and cost of a session with its threads. `subagents` have bills of their own. One that is absent is unknown. */
export function costHtml(
  cost: Cost | undefined,
  subagents: (Cost | undefined)[],
  mask: (text: string) => string,
): Markup {
  if (!cost) return html`<dl>${fact("Cost", "unknown")}</dl><p class="note">The session cannot be read to its end.</p>`;
  const { total, models, inheritedThrough } = cost;
  const { requests, withoutUsage, usage } = total;
  const isMeasured = withoutUsage < requests;
  const tokens = (value: number): string => (isMeasured ? number(value) : "unknown");
  const unpriced = models.filter(({ usd }) => usd === null).map(({ model }) => model ?? "an unnamed model");
  const named = models.flatMap(({ model }) => model ?? []);
  const notes = [
    named.length > 0 && `Models: ${named.join(", ")}.`,
    isMeasured && unpriced.length > 0 && `There is no known price for ${unpriced.join(", ")}.`,
    isMeasured && total.usd !== null && "The cost is at list prices.",
    withoutUsage > 0 && `No usage is recorded for ${counted(withoutUsage, "request")}.`,
    inheritedThrough && `Requests up to #${inheritedThrough} are on the bill of the fork's parent.`,
  ];
  return html`<dl>${[
    fact("Cost", priceOf([cost])),
    subagents.length > 0 && fact(`${counted(subagents.length, "subagent")}, besides`, priceOf(subagents)),
    fact("Requests", number(requests)),
    fact("Input tokens", tokens(usage.inputTokens)),
    fact("Of those, cached", tokens(usage.cacheReadTokens)),
    fact("Output tokens", tokens(usage.outputTokens)),
  ]}</dl><p class="note">${mask(notes.filter(Boolean).join(" "))}</p>`;
}

function priceOf(costs: readonly (Cost | undefined)[]): string {
  let [sum, isWhole] = [0, true];
  for (const cost of costs) {
    if (!cost || cost.total.usd === null) return "unknown";
    sum += cost.total.usd;
    isWhole &&= cost.total.withoutUsage === 0;
  }
  if (costs.every((cost) => cost?.total.withoutUsage === cost?.total.requests)) return "unknown";
  return `${isWhole ? "" : "at least "}${dollars(sum)}`;
}

/** Each file, with the calls that changed it under what the user had last asked. `sessions` are in the page's order. */
export function filesHtml(sessions: readonly Contents[]): Markup {
  const files = new Map<string, Change[]>();
  for (const [session, { changes, prompts }] of sessions.entries()) {
    for (const change of changes) {
      const known = files.get(change.path) ?? [];
      known.push({ ...change, session, prompt: prompts.findLast(({ seq }) => seq < change.seq) });
      files.set(change.path, known);
    }
  }
  if (files.size === 0) return html``;
  const rows = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
  return html`<details class="card"${files.size <= MAX_OPEN_FILES && html` open`}><summary><h2>Files changed (${number(files.size)})</h2></summary>
${rows.map(
  ([path, changes]) =>
    html`<details class="entry file"><summary><bdi class="summary">${path.split(/(?<=\/)/).map((piece) => html`${piece}<wbr>`)}</bdi>${linesHtml(changes)}</summary><div class="body">${changes.map(changeHtml)}</div></details>\n`,
)}<p class="note">From edit, write and patch calls. What a shell command changed is not here.</p></details>\n`;
}

function changeHtml(change: Change, index: number, all: readonly Change[]): Markup {
  const { session, seq, call, time, action, prompt, unconfirmed } = change;
  const asked = prompt && prompt !== all[index - 1]?.prompt && html`<p>Asked: <bdi>${prompt.text}</bdi></p>`;
  const when = time === undefined ? `at #${seq}` : dateTime(time);
  return html`${asked}<p><a href="#${anchorOf(session, seq, call)}">${action} ${when}${session > 0 && ", in a thread"}${
    unconfirmed && ", outcome unknown"
  }</a> ${linesHtml([change])}</p>`;
}

function linesHtml(changes: readonly FileChange[]): Markup {
  const sum = (side: "added" | "removed"): string => number(changes.reduce((all, each) => all + each[side], 0));
  if (changes.at(-1)?.action === "deleted") return html`<span class="note bad">deleted</span>`;
  return html`<span class="note"><span class="good">+${sum("added")}</span> <span class="bad">−${sum("removed")}</span></span>`;
}
