import { isDeepStrictEqual } from "node:util";
import { checkedInUse, checkSettings, optionsSchema, type SessionWriter } from "@runledger/engine";
import { hasCode, type NewPayload, observes, type ToolDefinition } from "@runledger/events";
import { eventsIn } from "@runledger/ledger";
import type { Config } from "@runledger/projections";
import type * as z from "zod";
import { withoutErasedSettings } from "./erased-prompt.ts";
import { revertEdits } from "./observe.ts";

type Configured = NewPayload<"session.configured">;

/** Each is checked as part of the event that records it. */
export const settingsOptions = optionsSchema({
  system: checkedInUse<Configured["system"]>(),
  /** `parameters` is a JSON Schema. Tools in a provider's own form go in a call's `params` instead. */
  tools: checkedInUse<readonly (ToolDefinition | { name: string; description?: string; parameters?: object })[]>(),
  model: checkedInUse<Configured["model"]>(),
  window: checkedInUse<Configured["window"]>(),
  policy: checkedInUse<Configured["policy"]>(),
  readTool: checkedInUse<Configured["readTool"]>(),
} satisfies Record<keyof Configured, z.ZodType>);

/**
 * What a session records about its prompt and its window. Each setting holds until it is given again, and `null` clears
 * `model` or `window`.
 */
export interface Settings extends z.input<typeof settingsOptions> {}

const CLEARABLE = new Set(["model", "window"]);

/** Records those of `settings` that differ from the session's, so that opening it again changes nothing. */
export async function configure(writer: SessionWriter, given: Settings): Promise<void> {
  const settings = Array.isArray(given.tools)
    ? { ...given, tools: writer.credentials.hideInTools(given.tools) }
    : given;
  if (Object.values(settings).every((value) => value === undefined)) return;
  const { config, mayHoldErased } = await currentConfig(writer);
  const current: Record<string, unknown> = config;
  const differs = (key: string, value: unknown): boolean =>
    !isDeepStrictEqual(value, CLEARABLE.has(key) ? (current[key] ?? null) : current[key]);
  // Only changed settings are validated. Most sessions are opened with the settings that they have already.
  const differing = (of: Settings): [string, unknown][] =>
    Object.entries(of).filter(([key, value]) => differs(key, value));
  const others = differing(
    mayHoldErased ? await withoutErased(writer, Object.fromEntries(differing(settings)), config) : settings,
  );
  const wanted: Record<string, unknown> = checkSettings(Object.fromEntries(others));
  const redacted = (key: string): unknown => writer.redactor.payload("session.configured", { [key]: wanted[key] })[key];
  const changed = others.filter(([key]) => key in wanted && differs(key, wanted[key]) && differs(key, redacted(key)));
  if (changed.length === 0) return;
  await writer.record([{ type: "session.configured", payload: Object.fromEntries(changed) }]);
  if (observes(settings.policy)) await revertEdits(writer);
}

/** An application passes its prompt whenever it opens a session, so an erased prompt must be taken out again. */
async function withoutErased(writer: SessionWriter, settings: Settings, config: Config): Promise<Settings> {
  if (settings.system === undefined && settings.tools === undefined) return settings;
  checkSettings(settings);
  return withoutErasedSettings(writer, settings as NewPayload<"session.configured">, config);
}

async function currentConfig(writer: SessionWriter): Promise<{ config: Config; mayHoldErased?: boolean }> {
  try {
    const { view, activity } = await writer.transcript();
    return { config: view.config, mayHoldErased: activity.erasureSeq !== undefined };
  } catch (error) {
    if (!hasCode(error, "store_failed") && !hasCode(error, "unknown_event")) throw error;
  }
  // A session must open for appends even when its projector cannot run.
  let config: Config = {};
  for await (const { payload } of eventsIn(writer.log, { types: ["session.configured"] }))
    config = { ...config, ...payload };
  return { config };
}
