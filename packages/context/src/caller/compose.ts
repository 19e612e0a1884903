import {
  type CallerRecipe,
  type Dialect,
  type Json,
  type JsonObject,
  partsOf,
  type SummaryRecipe,
} from "@runledger/events";
import {
  asItem,
  historyKeyOf,
  objectOf,
  objectsOf,
  Patcher,
  type RenderTarget,
  withCacheMarkers,
} from "@runledger/formats";
import { messagesOfItem, placeOf, type View } from "@runledger/projections";
import { promptOf } from "../prompt.ts";
import { readToolDefinition } from "../read/tool.ts";
import { extensionMessage, viewThrough } from "../summary/request.ts";
import { type Entry, editedHistory, OPENING } from "./history.ts";

/** A caller's request: its body, whose history is replaced, and that history's units. */
export interface CallerRequest {
  dialect: Dialect;
  body: JsonObject;
  entries: readonly Entry[];
}

/** What is added to a caller's request besides the view's edits. */
export type Additions = Omit<CallerRecipe, "frame" | "requestId">;

/**
 * What the provider gets for a caller's request. It shares with that request every object that it does not change.
 * With `summary`, its history ends at that cut, and then asks for a summary.
 */
export function composeRequest(
  whole: View,
  request: CallerRequest,
  additions: Additions,
  target: RenderTarget,
  summary?: SummaryRecipe,
): JsonObject {
  const { dialect, body } = request;
  const view = summary ? viewThrough(whole, summary.throughSeq) : whole;
  const entries = summary ? entriesThrough(whole, request.entries, summary.throughSeq) : request.entries;
  const { supplied, readTool, markers, onlySteps, repairs = [] } = additions;
  const patcher = new Patcher(dialect, target);
  const key = historyKeyOf(dialect, body);
  const leading = entries.filter(({ of }) => of.length === 0).flatMap(({ unit }) => unit);
  const lacksSystem = supplied && leading.length === 0 && patcher.layout.systemKeys.every((name) => !body[name]);
  const own = patcher.fragment({
    system: lacksSystem ? partsOf(view.config.system ?? []) : [],
    tools: readTool === undefined ? [] : [readToolDefinition(readTool)],
  });
  const { [historyKeyOf(dialect, own)]: opening, tools } = own;
  const system = patcher.layout.systemKeys.filter((name) => own[name]).map((name) => [name, own[name]]);

  const bindsReasoning = target.capabilities.reasoning === "bound";
  const history = [
    ...objectsOf(opening),
    ...(repairs.includes("history")
      ? [...leading, ...repairedHistory(view, patcher)]
      : editedHistory(view, entries, patcher, { supplied, readTool, onlySteps, bindsReasoning })),
  ];
  if (summary) {
    // Anthropic takes a system message only directly before an answer.
    const end = history.findLastIndex((item) => dialect !== "anthropic" || objectOf(item).role !== "system") + 1;
    history.splice(end, 0, ...patcher.items([extensionMessage(summary)]));
  }
  const [only] = history;
  const staysAlone = !Array.isArray(body[key]) && history.length === 1 && only === entries[0]?.unit[0];
  const composed = {
    ...body,
    ...Object.fromEntries(system),
    [key]: staysAlone ? only : history.map(asItem),
    ...(tools && { tools: withTools(dialect, body.tools, objectsOf(tools)) }),
  };
  return markers ? withCacheMarkers(dialect, composed, markers === "all", target.capabilities) : composed;
}

function entriesThrough({ items }: View, entries: readonly Entry[], throughSeq: number): readonly Entry[] {
  const later = items.filter((item) => placeOf(item) > throughSeq).flatMap(messagesOfItem);
  const seqs = new Set(later.map(({ seq }) => seq));
  const end = entries.findIndex(({ of }) => of.some((seq) => seqs.has(seq)));
  return end === -1 ? entries : entries.slice(0, end);
}

/** The whole conversation as we would render it, which is valid whatever it holds. */
function repairedHistory(view: View, patcher: Patcher): Json[] {
  const { messages, state } = promptOf(view);
  return patcher.items(messages[0]?.role === "assistant" && !state ? [OPENING, ...messages] : messages, { state });
}

function withTools(dialect: Dialect, given: Json | undefined, added: JsonObject[]): Json[] {
  const tools = [given ?? []].flat();
  // Some Gemini models take only one list of functions.
  const at = dialect === "gemini" ? objectsOf(tools).findIndex((tool) => declarationsKey(tool)) : -1;
  const list = objectsOf(tools)[at];
  const key = list && declarationsKey(list);
  if (!list || !key) return [...tools, ...added];
  const declarations = added.flatMap((tool) => objectsOf(tool.functionDeclarations));
  return tools.with(at, { ...list, [key]: [...[list[key] ?? []].flat(), ...declarations] });
}

function declarationsKey(tool: JsonObject): string | undefined {
  return ["functionDeclarations", "function_declarations"].find((key) => tool[key]);
}
