import { asBuffer, hasCode } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { LazyEntry } from "../entries/index.ts";
import type { Block, MediaBlock } from "../schemas.ts";
import { counted } from "../words.ts";
import { dateTime, html, Markup } from "./markup.ts";

/** The id of an entry on the page. `session` is its session's place among those of the page. */
export const anchorOf = (session: number, seq: number, call?: number): string =>
  `s${session}-${seq}${call === undefined ? "" : `-${call}`}`;

export interface Drawing {
  log: SessionLog;
  session: number;
  onDamage(): void;
}

export async function entryHtml({ entry, blocks }: LazyEntry, drawing: Drawing): Promise<Markup> {
  const { seq, part, call, kind, time, title, summary, note, flags, target, removed, folded } = entry;
  const body: Markup[] = [];
  for (const block of blocks()) body.push(await blockHtml(block, drawing));
  const when = time === undefined ? undefined : dateTime(time);
  const line = html`<b>${title}${target && ` (#${target})`}</b><span class="summary${entry.isPath && " path"}"><bdi>${summary}</bdi></span>${flags.map(
    ({ text, tone }) => html`<span class="badge ${tone}">${text}</span>`,
  )}${note && html`<bdi class="note">${note}</bdi>`}<span class="when" title="${when && `${when} UTC`}">${
    kind === "user" && when && `${when} · `
  }#${seq}</span>`;
  const id = (call !== undefined || part === 0) && html` id="${anchorOf(drawing.session, seq, call)}"`;
  const classes = `entry ${kind}${removed ? " removed" : ""}`;
  // A link to what is inside a fold makes the browser open it.
  return folded
    ? html`<details class="${classes}"><summary>${line}</summary><div class="body"${id}>${body}</div></details>\n`
    : html`<div class="${classes}"${id}><div class="line">${line}</div>${body.length > 0 && html`<div class="body">${body}</div>`}</div>\n`;
}

async function blockHtml(block: Block, drawing: Drawing): Promise<Markup> {
  const label = block.label !== undefined && html`<span class="label">${block.label}</span>`;
  if (block.type === "media") return html`${label}${await mediaHtml(block, drawing)}`;
  const { style, text } = block;
  if (style === "field") return html`<div>${label}<span class="text">${text}</span></div>`;
  if (style === "added") return html`${label}<ins class="text">${text}</ins>`;
  return style === "removed"
    ? html`${label}<del class="text">${text}</del>`
    : html`${label}<div class="text ${style}">${text}</div>`;
}

/** Only images are put in the page. Another file could hold text, which would go out unmasked and unseen. */
async function mediaHtml(block: MediaBlock, { log, onDamage }: Drawing): Promise<Markup> {
  const { seq, digest, mediaType, filename, bytes, image } = block;
  const name = [filename, mediaType, counted(bytes, "byte")].filter(Boolean).join(" · ");
  if (!image) return html`<p class="note">${name} · not in this page</p>`;
  try {
    const data = new Markup(asBuffer(await log.blob(digest, seq)).toString("base64"));
    return html`<img src="data:${mediaType};base64,${data}" alt="Recorded media"><p class="note">${name}</p>`;
  } catch (error) {
    if (!hasCode(error, "ledger_damaged")) throw error;
    onDamage();
    return html`<p class="bad">${name} · damaged: it is missing or was altered</p>`;
  }
}
