import { checkSettings } from "@runledger/engine";
import { count, isJsonObject, jsonObject, LIMITS, PAYLOADS } from "@runledger/events";
import { InvalidEventError, type NewEvent, type Session, type SessionSummary, type Settings } from "@runledger/runtime";
import * as z from "zod";
import { API } from "../env.ts";
import { refuseDots } from "../session-id.ts";
import { checkReach, type Grant, prefixWithin, signed } from "../tokens.ts";
import { route } from "./route.ts";
import {
  newEvent,
  newSettings,
  receipt,
  seq,
  sessionHead,
  sessionId,
  sessionSummary,
  sessionUid,
  whole,
} from "./schemas.ts";

const list = route({
  name: "listSessions",
  method: "get",
  path: `${API}/sessions`,
  summary: "List the sessions that the token reaches, oldest first",
  needs: [["read"], ["audit"]],
  query: z.strictObject({
    prefix: z.string().optional(),
    after: sessionUid.optional().describe("The `next` of a page."),
    limit: whole(1, 1000).default(100),
  }),
  reply: z.object({ sessions: z.array(sessionSummary), next: z.string().optional() }),
  async handle({ ledger, grant, query: { prefix: asked, after, limit } }) {
    const prefix = prefixWithin(grant, asked);
    const sessions: z.infer<typeof sessionSummary>[] = [];
    for await (const session of ledger.sessions({ prefix, after })) {
      if (sessions.length === limit) return { sessions, next: sessions.at(-1)?.uid };
      sessions.push({ ...session, ...relativesShownTo(grant, session) });
    }
    return { sessions };
  },
});

/** The fields that could name a session out of the token's reach, or say where the store is. */
export function relativesShownTo(
  { prefix }: Grant,
  { forkedFrom, spawnedBy, error }: SessionSummary,
): Pick<z.infer<typeof sessionSummary>, "forkedFrom" | "spawnedBy" | "error"> {
  const reachable = (name: string | undefined): string | undefined => (name?.startsWith(prefix) ? name : undefined);
  return {
    forkedFrom: forkedFrom && { session: reachable(forkedFrom.session), seq: forkedFrom.seq },
    spawnedBy: reachable(spawnedBy),
    error: error && "It cannot be read. Verify it to see why.",
  };
}

const headOf = ({ id, uid, seq }: Session): z.infer<typeof sessionHead> => ({ id, uid, seq });

const opening = z.strictObject({
  id: sessionId,
  title: z.string().nullish(),
  metadata: jsonObject.optional(),
  spawnedBy: PAYLOADS["session.started"].shape.spawnedBy.unwrap().extend({ session: sessionId }).optional(),
  settings: jsonObject.optional(),
});

const create = route({
  name: "createSession",
  method: "post",
  path: `${API}/sessions`,
  summary: "Create a session unless it exists, and record the title, metadata and settings that differ from its own",
  needs: [["append"]],
  body: opening,
  documentedBody: opening.extend({ settings: newSettings.optional() }),
  reply: sessionHead,
  async handle({ ledger, grant, open, body: { id, title, metadata, spawnedBy, settings = {} } }) {
    checkReach(grant, id);
    refuseDots(id);
    // Bad settings must be found before there is a session.
    checkSettings(settings);
    if (spawnedBy) await open(spawnedBy.session);
    const session = await ledger.session(id, { title, metadata, spawnedBy, actor: grant.name });
    await signed(session, grant).configure(settings as Settings);
    return headOf(session);
  },
});

const batch = z.strictObject({
  // The session checks the items, after their number.
  events: z.custom<NewEvent[]>(Array.isArray, "an array is required"),
  expectedSeq: count.optional().describe("Refuse the batch unless this is the session's last seq."),
  idempotencyKey: z.string().optional().describe("The same batch with the same key is stored once."),
});

const append = route({
  name: "append",
  method: "post",
  path: `${API}/sessions/{id}/events`,
  summary: "Store a batch of events, all or none, and answer once they are durable",
  needs: [["append"]],
  body: batch,
  documentedBody: batch.extend({ events: z.array(newEvent).min(1).max(LIMITS.batchEvents) }),
  reply: z.object({ seq, events: z.array(receipt), repeated: z.boolean() }),
  async handle({ open, body: { events, ...options } }) {
    const forged = events.findIndex((event) => isJsonObject(event) && "actor" in event);
    if (forged >= 0) throw new InvalidEventError(`events[${forged}].actor`, "the server sets this from the token");
    return (await open()).append(events, options);
  },
});

const fork = route({
  name: "fork",
  method: "post",
  path: `${API}/sessions/{id}/fork`,
  summary: "Start a session that continues this one from some point",
  needs: [["append"]],
  body: z.strictObject({
    id: sessionId.describe("The new session."),
    at: seq.optional().describe("The last event to inherit. The default is the last."),
    beforeCheckpoint: z.string().optional().describe("Inherit everything up to the checkpoint with this id."),
  }),
  reply: sessionHead,
  async handle({ ledger, grant, id, body: { id: newId, ...point } }) {
    checkReach(grant, newId);
    refuseDots(newId);
    return headOf(await ledger.fork(id, newId, point));
  },
});

export const SESSION_ROUTES = [list, create, append, fork];
