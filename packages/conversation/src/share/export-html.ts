import { createHash } from "node:crypto";
import { preview } from "@runledger/context";
import { checkOptions, flag, optionsSchema } from "@runledger/engine";
import { hasCode } from "@runledger/events";
import type { Cost, Ledger } from "@runledger/runtime";
import type { Conversation } from "../conversation.ts";
import { Conversations } from "../conversations.ts";
import type { Contents, Entry, Thread } from "../schemas.ts";
import { counted } from "../words.ts";
import { entryHtml } from "./entry-html.ts";
import { dateTime, html, Markup } from "./markup.ts";
import { maskEvent } from "./mask-event.ts";
import { createMasker } from "./masker.ts";
import { costHtml, filesHtml } from "./overview-html.ts";
import { STYLE } from "./style.ts";

/** How `exportHtml` makes its page. */
export interface HtmlOptions {
  /** With `false`, keys and passwords are left as they were recorded. */
  mask?: boolean;
}

/** What `exportHtml` did. */
export interface HtmlExport {
  /** How many different secrets were masked. */
  masked: number;
  /** How many events or images are damaged, or from a newer release. The page marks each. */
  unreadable: number;
}

/** The sessions of a page. The exported one is first. */
interface Page {
  conversations: Conversation[];
  threads: Thread[];
  mask(text: string): string;
  unreadable: number;
}

const htmlOptions = optionsSchema({ mask: flag });
const WRITE_LENGTH = 64 * 1024;
const TITLE_LENGTH = 120;
const POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`,
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

/**
 * Writes a session as one web page that has no script and loads nothing: the conversation with its threads and
 * subagents, the files changed, the tokens and the cost. `write` gets it a piece at a time, and is awaited.
 */
export async function exportHtml(
  ledger: Ledger,
  id: string,
  write: (piece: string) => unknown,
  options: HtmlOptions = {},
): Promise<HtmlExport> {
  checkOptions("exportHtml", options, htmlOptions);
  const masker = options.mask === false ? undefined : await createMasker();
  const all = new Conversations(ledger.engine.events, masker && ((event) => maskEvent(event, masker)));
  const conversations = [await all.open(id)];
  const threads = await all.threads(id);
  for (const thread of threads) conversations.push(await all.open(thread.id));
  const page: Page = { conversations, threads, mask: (text) => masker?.mask(text) ?? text, unreadable: 0 };

  let pending = (await opening(ledger, id, page)).source;
  for await (const { source } of sessionHtml(page, 0)) {
    pending += source;
    if (pending.length < WRITE_LENGTH) continue;
    await write(pending);
    pending = "";
  }
  const masking = masker
    ? `${counted(masker.count, "secret")} of well-known shapes ${masker.count === 1 ? "was" : "were"} masked.`
    : "Nothing was masked.";
  const footer = html`</main><footer class="note">Made by runledger. ${masking} Times are in UTC. This page is a copy to read, and cannot be verified.</footer></body></html>\n`;
  await write(pending + footer.source);
  return { masked: masker?.count ?? 0, unreadable: page.unreadable };
}

async function opening(ledger: Ledger, id: string, { conversations, threads, mask }: Page): Promise<Markup> {
  const contents: Contents[] = [];
  for (const each of conversations) contents.push(await each.contents({ from: 1, to: each.head }));
  const costs: (Cost | undefined)[] = [];
  // A session's bill has its threads in it already.
  for (const each of threads) if (each.kind === "subagent") costs.push(await costOf(ledger, each.id));
  const [first] = contents[0]?.prompts ?? [];
  const title = preview((await conversations[0]?.title()) ?? first?.text ?? mask(id), TITLE_LENGTH);
  const facts = [
    `Session ${mask(id)}`,
    first?.time !== undefined && `${dateTime(first.time)} UTC`,
    counted(conversations[0]?.head ?? 0, "event"),
  ];
  const unreadable = contents.reduce((sum, each) => sum + each.unreadable, 0);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Markup(POLICY)}">
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="referrer" content="no-referrer">
<title>${title}</title><style>${new Markup(STYLE)}</style></head>
<body><header><h1>${title}</h1><p class="note">${facts.filter(Boolean).join(" · ")}</p>
${unreadable > 0 && html`<p class="card bad"><b>${counted(unreadable, "event")} could not be read.</b> Each is marked where it belongs.</p>`}
<div class="card">${costHtml(await costOf(ledger, id), costs, mask)}</div>
${filesHtml(contents)}</header>
<main class="card">\n`;
}

/** Nothing if the session cannot be read to its end. */
async function costOf(ledger: Ledger, id: string): Promise<Cost | undefined> {
  try {
    return (await (await ledger.session(id, { create: false })).status()).cost;
  } catch (error) {
    if (hasCode(error, "ledger_damaged") || hasCode(error, "unknown_event")) return undefined;
    throw error;
  }
}

/** A session's entries, with each thread after the call or the event that started it. */
async function* sessionHtml(page: Page, session: number): AsyncGenerator<Markup, void> {
  const conversation = page.conversations[session];
  if (!conversation) return;
  const { log, head } = conversation;
  let waiting = page.threads.filter(({ parent }) => parent === log.name);
  async function* threadsBefore({ seq, call = -1 }: Pick<Entry, "seq" | "call">): AsyncGenerator<Markup, void> {
    const due = waiting.filter((each) => each.seq < seq || (each.seq === seq && (each.call ?? Infinity) < call));
    waiting = waiting.filter((each) => !due.includes(each));
    for (const thread of due) {
      const name = thread.kind === "thread" ? "Thread" : "Subagent";
      yield html`<details class="entry thread"><summary><b>${name}</b><bdi class="summary">${page.mask(thread.title)}</bdi><span class="note">${counted(thread.head, "event")}</span></summary><div>\n`;
      yield* sessionHtml(page, page.threads.indexOf(thread) + 1);
      yield html`</div></details>\n`;
    }
  }
  const onDamage = (): void => void page.unreadable++;
  for await (const { entry, blocks } of conversation.entries({ from: 1, to: head })) {
    if (waiting.length > 0) yield* threadsBefore(entry);
    if (entry.kind === "damaged") onDamage();
    // The report of damage names the session.
    const summary = entry.kind === "damaged" ? page.mask(entry.summary ?? "") : entry.summary;
    yield await entryHtml({ entry: { ...entry, summary }, blocks }, { log, session, onDamage });
  }
  yield* threadsBefore({ seq: Infinity });
}
