import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importFile, ofType, payloads, workbench } from "./fixtures/transcripts.ts";

const FOLDER = join(import.meta.dirname, "../../../../shared/sessions");
const MANIFEST = join(FOLDER, "manifest.json");
const files = existsSync(MANIFEST) ? JSON.parse(readFileSync(MANIFEST, "utf8")) : [];

if (files.length === 0) test.skip("real transcripts are not imported, because ../shared/sessions is absent");

for (const file of files) {
  test(`${file.path} imports with the counts in its manifest, and only once`, async () => {
    const { ledger, events } = await workbench();
    const result = await importFile(ledger, join(FOLDER, file.path));
    expect(result).toMatchObject({
      format: file.format,
      toolCalls: file.toolCallOccurrences,
      toolResults: file.toolResultOccurrences,
      checkpoints: file.compactions,
    });
    const all = (await Promise.all([result.session, ...result.children].map(events))).flat();
    expect(all.filter(({ imported }) => imported)).toHaveLength(result.events);
    expect(payloads(all, "tool.finished").filter(({ call }) => !call)).toHaveLength(file.orphanResults);
    const replies = payloads(all, "model.responded");
    // The manifest counts Codex's spoken items, not its replies.
    if (file.format !== "codex") expect(replies).toHaveLength(file.assistantMessages);
    const thinking = replies.flatMap(({ content }) => content).filter(({ type }) => type === "reasoning");
    expect(thinking).toHaveLength(file.thinkingBlocks);
    expect(ofType(all, "context.rewound")).toHaveLength(file.path.includes("branched") ? 1 : 0);
    expect((await importFile(ledger, join(FOLDER, file.path))).events).toBe(0);
  });
}
