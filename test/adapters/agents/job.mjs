// What every agent program of the long run shares: its task, its one tool, and its session.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { openLedger } from "runledger";
import { replaySession } from "runledger/replay";

export const TASK = "THE TASK: fetch pages 1 to 60, then tell me the access phrase.";
export const url = process.env.PROVIDER_URL;
export const streaming = process.env.STREAM === "1";

export const guard = { approval: process.env.APPROVAL === "1" };

export const definition = {
  name: "fetch_page",
  description: "Fetches one page of the manual.",
  parameters: {
    type: "object",
    properties: { page: { type: "number" } },
    required: ["page"],
    additionalProperties: false,
  },
};

/** 8 KB of text. Page 7 has 120 KB, with the access phrase in its middle. */
export function fetchPage({ page }) {
  appendFileSync(join(process.env.STORE, "runs.txt"), `${page}\n`);
  const lines = Array.from({ length: page === 7 ? 2400 : 160 }, (_, line) =>
    `line ${line} of part ${page} has nothing of note`.padEnd(50, " ."),
  );
  if (page === 7) lines[1200] = "The access phrase is orchid-4217.";
  return `PAGE ${page} BEGINS\n${lines.join("\n")}`;
}

/** With `REPLAY`, the program runs from that export, and fails at its end if it has not made every request. */
export async function openSession() {
  if (process.env.REPLAY) {
    const session = await replaySession(process.env.REPLAY, { from: Number(process.env.FROM) });
    process.once("beforeExit", async () => console.log(JSON.stringify(await session.finish())));
    return session;
  }
  return (await openLedger(process.env.STORE)).session("long-run", { window: 20_000 });
}

/** An interrupted run keeps its state in memory, for a decision that never reaches this process. */
export function waitForReviewer() {
  return new Promise(() => setInterval(() => {}, 60_000));
}
