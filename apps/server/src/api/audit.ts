import type { Report } from "@runledger/runtime";
import * as z from "zod";
import { API } from "../env.ts";
import { publicMessage } from "../errors.ts";
import { route, seqIn } from "./route.ts";
import { flag, providerBody, report } from "./schemas.ts";

const checks = {
  method: "get",
  needs: [["audit"]],
  query: z.strictObject({ requests: flag.optional().describe("Also render every recorded request again.") }),
  reply: report,
} as const;

function published({ findings, ...rest }: Report): Report {
  return { ...rest, findings: findings.map((each) => ({ ...each, message: publicMessage(each.code, each.message) })) };
}

const verifyOne = route({
  ...checks,
  name: "verifySession",
  path: `${API}/sessions/{id}/verify`,
  summary: "Check every hash, link and checkpoint, and that no tail was lost. A fault is in the report",
  handle: async ({ ledger, id, query }) => published(await ledger.verify(id, query)),
});

const verifyAll = route({
  ...checks,
  name: "verify",
  path: `${API}/verify`,
  summary: "Verify every session that the token reaches",
  handle: async ({ ledger, grant: { prefix }, query }) =>
    published(await ledger.verify(undefined, { ...query, prefix })),
});

const request = route({
  name: "getRequest",
  method: "get",
  path: `${API}/sessions/{id}/requests/{seq}`,
  summary: "The body that a model.requested event stands for, checked against its hash",
  needs: [["read"], ["audit"]],
  reply: providerBody,
  async handle(call) {
    // Opening it refuses a session that has lost its tail.
    await call.open();
    const body = await call.inspector.request(call.id, seqIn(call));
    return new Response(body, { headers: { "content-type": "application/json" } });
  },
});

export const AUDIT_ROUTES = [verifyOne, verifyAll, request];
