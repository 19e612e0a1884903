import { hasCode, isJsonObject, type JsonObject, parseExact } from "@runledger/events";
import { historyKeyOf } from "@runledger/formats";
import type { Route } from "../routes/index.ts";

export type FetchInput = Parameters<typeof fetch>[0];

/** A model call as the client made it. */
export interface Incoming extends Route {
  url: URL;
  /** The client's options, such as a dispatcher, to be passed on. Its body is the bytes or text that came. */
  init: RequestInit;
  headers: Headers;
  body: JsonObject;
  /** Why it can only be forwarded untouched, where that shows outside its body. */
  unfitted?: string;
  /** How the client wants its answer. Gemini streams one JSON array unless it is asked for events. */
  form: "whole" | "events" | "array";
}

/** By shape, because a `Request` may come from another fetch than this process's own. */
export function requestIn(input: FetchInput): Request | undefined {
  return typeof input === "object" && "url" in input ? input : undefined;
}

/** A body as text or bytes, which unlike a stream can be sent after it has been read. */
export async function bodyOf(input: FetchInput, init: RequestInit): Promise<string | Buffer> {
  const body = init.body ?? requestIn(input)?.clone().body;
  return typeof body === "string" || Buffer.isBuffer(body) ? body : Buffer.from(await new Response(body).arrayBuffer());
}

/** The model call in a POST to a model's route, or `undefined` if it only looks like one. */
export function readIncoming(
  route: Route,
  url: URL,
  input: FetchInput,
  init: RequestInit & { body: string | Buffer },
): Incoming | undefined {
  const request = requestIn(input);
  const headers = new Headers(init.headers ?? request?.headers);
  const encoding = headers.get("content-encoding");
  const body = encoding ? { [encoding]: Buffer.from(init.body).toString("base64") } : parseBody(init.body);
  if (!body || !(encoding || namesModelCall(route, body))) return undefined;
  const isSigned = headers.get("authorization")?.startsWith("AWS4-");
  return {
    ...route,
    url,
    init: { ...(request && { redirect: request.redirect }), ...init },
    headers,
    body,
    unfitted: encoding ? "content-encoding" : isSigned ? "a signed body" : undefined,
    form: formOf(route, url, body),
  };
}

function parseBody(raw: string | Buffer): JsonObject | undefined {
  try {
    const body = parseExact(typeof raw === "string" ? raw : new TextDecoder().decode(raw), "The request's body");
    return isJsonObject(body) ? body : undefined;
  } catch (error) {
    if (hasCode(error, "limit_exceeded")) throw error;
    return undefined;
  }
}

/** Chat services and forms have `/messages` and `/responses` too. */
function namesModelCall({ dialect, model }: Route, body: JsonObject): boolean {
  if (model !== undefined || typeof body.model === "string") return true;
  const history = body[historyKeyOf(dialect, body)];
  if (dialect === "openai-responses") return isJsonObject(body.prompt);
  return Array.isArray(history) && history.some((item) => isJsonObject(item) && "role" in item);
}

function formOf({ dialect }: Route, url: URL, body: JsonObject): Incoming["form"] {
  if (dialect !== "gemini") return body.stream === true ? "events" : "whole";
  if (!url.pathname.endsWith(":streamGenerateContent")) return "whole";
  return url.searchParams.get("alt") === "sse" ? "events" : "array";
}
