import { expect, test } from "vitest";
import { simulate } from "../../apps/cli/src/simulate/index.ts";
import { realSessions } from "../support/real-sessions.ts";

const LONG = realSessions(
  "pi/v1-two-compactions.jsonl",
  "claude-code/spotter-compaction.jsonl",
  "codex/codemie-long.jsonl",
);

test.skipIf(!LONG)(
  "on three long real transcripts, the policies cost less and keep what was used in view",
  async () => {
    const [baseline, balanced, economy] = (await simulate(LONG, { window: 200_000 })).policies;
    expect(baseline.inView).toBeGreaterThan(0.985);
    expect(balanced.cost).toBeLessThanOrEqual(0.8);
    expect(balanced.inView).toBeGreaterThanOrEqual(baseline.inView - 0.01);
    expect(economy.cost).toBeLessThanOrEqual(0.6);
    expect(economy.inView).toBeGreaterThanOrEqual(0.95);
  },
);
