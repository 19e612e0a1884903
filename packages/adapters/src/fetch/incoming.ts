import { isJsonObject, type JsonObject, messageOf, RunledgerError } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import type { Route } from "../routes/index.ts";
import { parseGrowing } from "./history-parser.ts";
import { refuseRoundedResult } from "./integers.ts";

export type FetchInput = Parameters<typeof fetch>[0];

/** A model call as the client made it. */
export interface Incoming extends Route {
  url: URL;
  /** The client's options, such as a dispatcher, to be passed on. */
  init: RequestInit;
  headers: Headers;
  body: JsonObject;
  /** How the client wants its answer. Gemini streams one JSON array unless it is asked for events. */
  form: "whole" | "events" | "array";
}

/** By shape, because a `Request` may come from another fetch than this process's own. */
export function requestIn(input: FetchInput): Request | undefined {
  return typeof input === "object" && "url" in input ? input : undefined;
}

export async function readIncoming(
  session: string,
  route: Route,
  url: URL,
  input: FetchInput,
  init: RequestInit,
): Promise<Incoming> {
  const request = requestIn(input);
  const raw = await rawOf(init.body ?? request?.body);
  const body = parseBody(session, raw);
  if (route.dialect === "gemini") refuseRoundedResult(raw.toString());
  const headers = new Headers(init.headers ?? request?.headers);
  refuseSeveralAnswers(body);
  refusePartialArguments(body);
  refuseSignedBody(headers);
  return {
    ...route,
    url,
    init: { ...(request && { redirect: request.redirect }), ...init },
    headers,
    body,
    form: formOf(route, url, body),
  };
}

async function rawOf(body: RequestInit["body"]): Promise<string | Buffer> {
  // A buffer is copied, because it is kept and its owner may write to it again.
  return typeof body === "string" ? body : Buffer.isBuffer(body) ? Buffer.from(body) : new Response(body).text();
}

function parseBody(session: string, raw: string | Buffer): JsonObject {
  let body: unknown;
  try {
    body = parseGrowing(session, raw);
  } catch (error) {
    if (error instanceof RunledgerError) throw error;
    throw new RunledgerError("invalid_input", `The request's body is not JSON: ${messageOf(error)}`);
  }
  if (isJsonObject(body)) return body;
  throw new RunledgerError("invalid_input", "The request's body must be a JSON object.");
}

function refuseSeveralAnswers(body: JsonObject): void {
  const config = objectOf(body.generationConfig ?? body.generation_config);
  const counts = { n: body.n, candidateCount: config.candidateCount ?? config.candidate_count };
  for (const [name, count] of Object.entries(counts)) {
    if (Number(count) > 1) {
      throw new RunledgerError(
        "invalid_input",
        `This request asks for ${Number(count)} answers, but a session records one. Leave out \`${name}\`, or fork the session for each answer.`,
      );
    }
  }
}

function refusePartialArguments({ toolConfig }: JsonObject): void {
  if (!objectOf(objectOf(toolConfig).functionCallingConfig).streamFunctionCallArguments) return;
  throw new RunledgerError(
    "invalid_input",
    "A Gemini call that comes in pieces cannot be recorded. Leave out `streamFunctionCallArguments`.",
  );
}

function refuseSignedBody(headers: Headers): void {
  if (!headers.get("authorization")?.startsWith("AWS4-")) return;
  throw new RunledgerError(
    "invalid_input",
    "This request's body is signed for AWS, and the body that is sent is the session's. Use a Bedrock API key, or sign in the `fetch` that ledgerFetch is given.",
  );
}

function formOf({ dialect }: Route, url: URL, body: JsonObject): Incoming["form"] {
  if (dialect !== "gemini") return body.stream === true ? "events" : "whole";
  if (!url.pathname.endsWith(":streamGenerateContent")) return "whole";
  return url.searchParams.get("alt") === "sse" ? "events" : "array";
}
