import { diffSessions, sessionDiff } from "@runledger/diff";
import * as z from "zod";
import { API } from "../env.ts";
import { checkReach } from "../tokens.ts";
import { route } from "./route.ts";
import { flag, sessionId, whole } from "./schemas.ts";

/** What proxies log for a request whose client has left. */
const CLIENT_CLOSED = 499;

const diff = route({
  name: "diffSessions",
  method: "get",
  path: `${API}/diff`,
  summary: "Where two sessions part, and how they differ in calls, outcomes, tokens and cost. It reads both through",
  needs: [["read"], ["audit"]],
  query: z.strictObject({
    a: sessionId.describe("The session to compare with, such as a fork's parent."),
    b: sessionId,
    same: flag.optional().describe("Also list the calls that are the same."),
    offset: whole(0).default(0).describe("The first row of calls, from 0."),
    limit: whole(0, 1000).default(100).describe("How many rows of calls."),
  }),
  reply: sessionDiff,
  async handle({ ledger, grant, context, query: { a, b, ...page } }) {
    for (const id of [a, b]) checkReach(grant, id);
    const { signal } = context.req.raw;
    return diffSessions(ledger, a, b, { ...page, signal }).catch((error: unknown) => {
      if (signal.aborted && error === signal.reason) return new Response(null, { status: CLIENT_CLOSED });
      throw error;
    });
  },
});

export const DIFF_ROUTES = [diff];
