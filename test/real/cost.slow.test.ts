import { createReadStream } from "node:fs";
import { createGunzip } from "node:zlib";
import { expect, test } from "vitest";
import { simulate } from "../../apps/cli/src/simulate/index.ts";
import { longSessions, realSessions } from "../support/real-sessions.ts";

const byName = ({ policies }) => Object.fromEntries(policies.map((each) => [each.policy, each]));

const LONG = longSessions();

test.skipIf(!LONG)(
  "on real long sessions, the model matches the bill and the policies meet their targets",
  async () => {
    const inputs = LONG.map((name) => ({ name, bytes: createReadStream(name).pipe(createGunzip()) }));
    const result = await simulate(inputs, { window: 200_000 });
    const { baseline, balanced, economy, masking, collapsing } = byName(result);
    expect(Math.abs(result.recorded.simulated / result.recorded.billed - 1)).toBeLessThan(0.1);
    expect(balanced.cost).toBeLessThanOrEqual(Math.min(0.78, masking.cost, collapsing.cost));
    expect(balanced.rereads).toBeLessThanOrEqual(
      Math.min(baseline.rereads + 0.02 * baseline.requests, masking.rereads),
    );
    expect(economy.cost).toBeLessThanOrEqual(0.67);
    expect(economy.rereads).toBeLessThanOrEqual(Math.min(2 * baseline.rereads, collapsing.rereads));
  },
  600_000,
);

const OTHERS = realSessions(
  "pi/v1-two-compactions.jsonl",
  "claude-code/spotter-compaction.jsonl",
  "codex/codemie-long.jsonl",
);

test.skipIf(!OTHERS)(
  "on three other transcripts, the policies cost less than collapsing and re-read less",
  async () => {
    const { balanced, economy, collapsing } = byName(await simulate(OTHERS, { window: 200_000 }));
    expect(balanced.cost).toBeLessThanOrEqual(Math.min(0.8, collapsing.cost));
    expect(economy.cost).toBeLessThanOrEqual(0.6);
    expect(Math.max(balanced.rereads, economy.rereads)).toBeLessThan(collapsing.rereads);
  },
);
