// Sessions that official clients and frameworks recorded, with prunes, summaries, rounds of Read, a thread and media.
import { ledgerFetch } from "@runledger/adapters/fetch";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { start } from "../adapters/long-run.ts";
import { startProvider } from "../provider/index.ts";
import { PARAMS, refusals } from "../support/driver.ts";
import { DIALECTS, eventsOf, png, testStore, words } from "../support/harness.ts";
import { asRequest, linesOf, messagesOf, roundTrip } from "./support.ts";

const PAGES = 24;

function model({ text, lastResults, toolNames }) {
  const done = Math.max(0, ...[...text.matchAll(/PAGE (\d+)/g)].map(([, page]) => Number(page)));
  if (/Write the notes (?:now|from which)/.test(text)) return { text: `The last page was PAGE ${done}.` };
  if (!text.includes("THE TASK")) return { text: "A square." };
  const read = { name: toolNames.find((name) => name.endsWith("Read")), input: { ref: "ledger://search?q=phrase is" } };
  const next = { name: "fetch_page", input: { page: done + 1 } };
  // Its own words cannot be pruned, so they force a summary.
  if (done < PAGES) return { thinking: true, text: words(900, "plan"), calls: done === 10 ? [next, read] : [next] };
  const hasRead = lastResults.some((result) => result.text.includes("orchid"));
  return { thinking: true, ...(hasRead ? { text: "It is orchid-4217." } : { text: "Let me look.", calls: [read] }) };
}

test.each([
  ["fetch-anthropic.mjs", "anthropic"],
  ["fetch-chat.mjs", "openai-chat"],
  ["fetch-responses.mjs", "openai-responses"],
  ["fetch-gemini.mjs", "gemini"],
  ["ai.mjs", "ai-sdk"],
])("the run of %s goes through ATIF and back, and a provider takes its messages", async (agent, own) => {
  const { ledger, dir } = await testStore();
  const provider = await startProvider({ script: model });
  onTestFinished(() => provider.close());
  const { code, stderr } = await start(agent, {
    PROVIDER_URL: provider.url,
    STORE: dir,
    MAJOR: "6",
    VENDOR: "anthropic",
  }).ended;
  expect(code, stderr).toBe(0);
  const session = await ledger.session("long-run");
  const fetch = ledgerFetch(session, { thread: "picture" });
  const url = `data:image/png;base64,${png(8, 8).data.toString("base64")}`;
  await new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test", fetch }).chat.completions.create({
    model: "gpt-5.2",
    messages: [{ role: "user", content: [{ type: "image_url", image_url: { url } }] }],
  });
  for (const type of ["context.pruned", "context.compacted"])
    expect(await eventsOf(session, type), type).not.toEqual([]);

  const { trajectory, result } = await roundTrip(ledger, "long-run");
  expect(result).toMatchObject({ toolCalls: PAGES + 2, toolResults: PAGES + 2, children: ["long-run/thread/picture"] });
  expect(result.checkpoints).toBe((await eventsOf(session, "context.compacted")).length);
  expect(trajectory.final_metrics.extra.other_prompt_tokens).toBeGreaterThan(0);
  expect(trajectory.subagent_trajectories[0].steps[0].message).toMatchObject([{ source: { path: url } }]);

  for (const dialect of DIALECTS) {
    const { parsed, body, omitted } = await messagesOf(ledger, dialect, "long-run");
    const lines = linesOf(parsed).filter((line) => !line.endsWith("(reasoning)"));
    const pages = Array.from({ length: PAGES }, (_, at) => [
      "assistant: the plan goes on",
      `call: fetch_page {"page":${at + 1}}`,
      `PAGE ${at + 1} BEGINS`,
    ]);
    const expected = ["THE TASK", ...pages.flat(), "It is orchid-4217."];
    expect(lines).toEqual(expected.map((each) => expect.stringContaining(each)));
    expect(lines[21]).toContain("line 2399 of part 7");
    expect(parsed.tools).toMatchObject([{ name: "fetch_page" }]);
    expect(omitted["Read call"]).toBe(2);
    if (dialect === own) expect(omitted.reasoning).toBeUndefined();
    // Only the model that signed some reasoning takes it back.
    const { model: name = PARAMS[dialect].model } = dialect === own ? provider.requests[0] : {};
    const params = dialect === "gemini" || dialect === "ai-sdk" ? {} : { ...PARAMS[dialect], model: name };
    await provider.send(dialect, { ...params, ...asRequest(dialect, body) }, { model: name });
  }
  expect(refusals(provider)).toEqual([]);
});
