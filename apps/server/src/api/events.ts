import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { quote } from "@runledger/events";
import { RunledgerError, type Session } from "@runledger/runtime";
import * as z from "zod";
import { API } from "../env.ts";
import { pageBackwards, pageForwards } from "./pages.ts";
import { type Call, parse, route } from "./route.ts";
import { event, eventTypes, seq, whole } from "./schemas.ts";

const MIB = 1024 * 1024;

const page = route({
  name: "listEvents",
  method: "get",
  path: `${API}/sessions/{id}/events`,
  summary: "A page of events, each checked against its hashes",
  needs: [["read"], ["audit"]],
  query: z.strictObject({
    from: whole(1).default(1),
    to: whole(1).optional(),
    order: z.enum(["asc", "desc"]).default("asc"),
    type: eventTypes,
    limit: whole(1, 1000).default(100),
    maxBytes: whole(1, 16 * MIB)
      .default(MIB)
      .describe("A page holds its first event whatever its size."),
  }),
  reply: z.object({
    events: z.array(event),
    next: seq.optional().describe("The `from` of the next page, or with desc its `to`. A filtered page may be empty."),
    head: z.int().describe("The session's last seq."),
  }),
  async handle({ open, query: { order, type: types, to = Infinity, ...bounds } }) {
    const session = await open();
    const head = session.seq;
    const read = order === "asc" ? pageForwards : pageBackwards;
    // A session whose last event is damaged has no known head, and is read up to the damage.
    if (head === 0 && order === "desc")
      throw new RunledgerError(
        "ledger_damaged",
        "The session's last event cannot be read. Page forwards, or verify it.",
      );
    return { ...(await read(session, { ...bounds, types, to: Math.min(to, head || Infinity) })), head };
  },
});

export const resume = z.object({ "last-event-id": whole(0).optional().describe("Takes the place of `after`.") });

/** Streams what `follow` gives from where the client asks to start or resume. */
export async function streamAfter(
  { context, open, subscribers, query }: Call<{ after: number }, unknown>,
  follow: (session: Session, from: number, signal: AbortSignal) => AsyncIterable<{ seq: number }>,
): Promise<Response> {
  const after = parse("headers", resume, context.env.incoming.headers)["last-event-id"] ?? query.after;
  const session = await open();
  if (after > session.seq) {
    throw new RunledgerError(
      "conflict",
      `Session ${quote(session.id)} ends at seq ${session.seq}, before ${after}. It may have been restored or made anew: read it again.`,
    );
  }
  const failure = await subscribers.stream(context.env.outgoing, (signal) => follow(session, after + 1, signal));
  context.set("failure", failure);
  return RESPONSE_ALREADY_SENT;
}

const stream = route({
  name: "streamEvents",
  method: "get",
  path: `${API}/sessions/{id}/events/stream`,
  summary: "The events after a seq, then each new one, as server-sent events",
  needs: [["read"], ["audit"]],
  query: z.strictObject({ after: whole(0).default(0), type: eventTypes }),
  headers: resume,
  reply: z
    .string()
    .describe("Each message has an Event as its data and the seq as its id. One named `failure` holds an Error."),
  replyType: "text/event-stream",
  handle: (call) =>
    streamAfter(call, (session, from, signal) => session.follow({ from, types: call.query.type, signal })),
});

export const EVENT_ROUTES = [page, stream];
