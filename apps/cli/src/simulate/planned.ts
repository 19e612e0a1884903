// Runs runledger's own planner, with a summariser that is billed and writes nothing of use.

import {
  type Answer,
  askForSummary,
  besideOrder,
  budgetOf,
  fit,
  measure,
  type PlanInput,
  type PlannerPort,
  preparedEvent,
  SizeEstimator,
  type SummaryJob,
  viewThrough,
} from "@runledger/context";
import { GENESIS_HASH, type NewEvent, type PolicyName } from "@runledger/events";
import { capabilitiesOf } from "@runledger/formats";
import { Prompts } from "./prompts.ts";
import { filler, type Run, type Strategy, SUMMARY_TOKENS } from "./replay.ts";

/** The definition of the Read tool, and the message that asks for a summary. */
const [READ_TOKENS, ASKING_TOKENS] = [150, 250];
/** How long a summary takes to write. */
const SUMMARY_MS = 60_000;

export function planned(run: Run, name: PolicyName, summarises: boolean): Strategy {
  const { session, bill, sizes, tariff, window } = run;
  const { origin, prices, cacheLifetimeMs } = tariff;
  const prompts = new Prompts(sizes, READ_TOKENS);
  const estimator = new SizeEstimator();
  const capabilities = capabilitiesOf(origin.api ?? "anthropic", origin.model);
  const budget = budgetOf(window, { name, prices, cacheLifetimeMs }, capabilities, origin.model);
  // The planner weighs the fixed prompt by its text, which a log does not hold.
  const config = { system: filler(sizes.fixed / sizes.density), readTool: "Read" };
  let underWay: { event: NewEvent; readyAt: number } | undefined;
  let input: PlanInput | undefined;

  const finish = async (): Promise<void> => {
    if (underWay) await session.add(underWay.event);
    underWay = undefined;
  };
  const port: PlannerPort = {
    async planInput() {
      const recorded = await session.transcript();
      const transcript = { ...recorded, view: { ...recorded.view, config } };
      return { ...transcript, budget, estimator, measure: measure(transcript, estimator, budget) };
    },
    archived: async (items) => [...items],
    change: (event) => session.add(event),
    abandonNative: async () => undefined,
    summaryUnderWay: () =>
      underWay &&
      ((): Promise<void> => {
        bill.totals.waits++;
        return finish();
      }),
    hashAt: async () => GENESIS_HASH,
    now: () => session.time,
  };
  const answer = (maxTokens: number): Answer => {
    const tokens = Math.min(SUMMARY_TOKENS, maxTokens);
    bill.plain(0, tokens);
    return { text: filler(tokens / sizes.density, ++bill.totals.summaries) };
  };
  const job: SummaryJob = {
    async summarise({ text, maxTokens }) {
      bill.plain(prompts.text(text).tokens + ASKING_TOKENS, 0);
      return answer(maxTokens);
    },
    async extend({ throughSeq, extension }, { view }) {
      bill.extension([...prompts.of(viewThrough(view, throughSeq)), { tokens: ASKING_TOKENS, terms: [] }]);
      return answer(extension?.maxTokens ?? 0);
    },
    refused: async () => undefined,
  };

  return {
    prompts,
    async next() {
      // Where a transcript has no times, a summary takes one request.
      if (underWay && (session.time >= underWay.readyAt || session.time === 0)) await finish();
      const { summaries } = bill.totals;
      ({ input } = await fit(port, () => (summarises ? job : undefined)));
      if (bill.totals.summaries > summaries) bill.totals.waits++;
      return prompts.of(input.view);
    },
    async sent() {
      const order = summarises && input && !underWay ? await besideOrder(input, session.time, true) : undefined;
      if (!order || !input) return;
      const event = preparedEvent(input, order, await askForSummary(input, order, job));
      underWay = { event, readyAt: session.time + SUMMARY_MS };
    },
  };
}
