import { callsOf, type Dialect, type JsonObject, type NewPart, type Part, partsOf } from "@runledger/events";
import {
  type Capabilities,
  capabilitiesOf,
  dropCacheMarkers,
  historyKeyOf,
  layoutOf,
  objectOf,
  objectsOf,
  type Prompt,
  parseRequest,
  render,
} from "@runledger/formats";
import type { History } from "../history/history.ts";
import type { Omissions } from "../outcome.ts";

/** A prompt as a request body with no parameters. It is `undefined` if no message is left. */
export function bodyOf(
  dialect: Dialect,
  prompt: Prompt,
  media: History["media"],
  omissions: Omissions,
): JsonObject | undefined {
  const parts = prompt.messages.flatMap((message): Part[] => [
    ...message.content,
    ...(message.role === "assistant" ? message.results.flatMap(({ content }) => content) : []),
  ]);
  const rendered = render(dialect, prompt, {
    capabilities: formatLimits(dialect, parts),
    params: {},
    fragment: { asRecorded: true },
    media,
    onOmitted: () => omissions.add("media"),
  });
  const body = objectOf(rendered);
  dropCacheMarkers(body.system);
  dropCacheMarkers(body.tools);

  const key = historyKeyOf(dialect, body);
  const history = objectsOf(body[key]);
  const last = prompt.messages.at(-1);
  const open = last?.role === "assistant" && last.results.length === 0 ? callsOf(last.content).length : 0;
  // A renderer answers every call, and these have no answer.
  history.length -= layoutOf(dialect).resultsAreBlocks ? Math.min(open, 1) : open;
  body[key] = dialect === "gemini" ? joinModelTurns(history) : history;

  // Which of a provider's blocks can go back is the renderer's business, so its output is counted.
  const { messages } = parseRequest(dialect, body);
  const written = messages.flatMap(({ content }) => partsOf<NewPart>(content));
  const lost = (isKind: (part: Part | NewPart) => boolean): number =>
    parts.filter(isKind).length - written.filter(isKind).length;
  omissions.add(
    "reasoning",
    lost(({ type }) => type === "reasoning"),
  );
  omissions.add(
    "provider's own block",
    lost((part) => part.type === "opaque" && part.dialect === dialect),
  );
  return messages.length > 0 ? body : undefined;
}

/** What a dialect can write, without the limits of any model. */
function formatLimits(dialect: Dialect, parts: readonly Part[]): Capabilities {
  const base = capabilitiesOf(dialect);
  const present = parts.flatMap((part) => ((part.type === "media" || part.type === "url") && part.mediaType) || []);
  return {
    ...base,
    mediaTypes: dialect === "ai-sdk" ? present : base.mediaTypes,
    maxImages: Number.MAX_SAFE_INTEGER,
    maxImageBytes: undefined,
    maxImageSide: undefined,
    manyImages: undefined,
    maxArgumentLength: undefined,
    maxTextLength: undefined,
    placeCacheMarkers: false,
    reasoning: "all",
  };
}

/** Gemini takes a call only directly after the user's turn, so two answers in a row become one. */
function joinModelTurns(contents: readonly JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = [];
  for (const turn of contents) {
    const last = joined.at(-1);
    if (last?.role === "model" && turn.role === "model") last.parts = objectsOf([last.parts, turn.parts].flat());
    else joined.push(turn);
  }
  return joined;
}
