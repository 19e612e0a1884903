import { hasCode, isJsonObject, type JsonObject, parseExact } from "@runledger/events";
import { isModelCall, type ReplyForm, type Route, replyFormOf } from "@runledger/formats";
import { COMPRESSED, SIGNED } from "@runledger/requests";

export type FetchInput = Parameters<typeof fetch>[0];

/** A model call as the client made it. */
export interface Incoming extends Route {
  url: URL;
  /** The client's options, such as a dispatcher, to be passed on. Its body is the bytes or text that came. */
  init: RequestInit & { body: string | Buffer };
  headers: Headers;
  body: JsonObject;
  /** Why it must be forwarded untouched, if the reason is in its headers. */
  unfitted?: string;
  form: ReplyForm;
}

/** The input if it is a `Request`. It is recognised by shape, since it may come from another fetch library. */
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
  if (!body || !(encoding || isModelCall(route, body))) return undefined;
  const isSigned = headers.get("authorization")?.startsWith("AWS4-");
  return {
    ...route,
    url,
    init: { ...(request && { redirect: request.redirect }), ...init },
    headers,
    body,
    unfitted: encoding ? COMPRESSED : isSigned ? SIGNED : undefined,
    form: replyFormOf(route, url, body),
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
