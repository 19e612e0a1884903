import type { Page } from "@runledger/context";
import { dialect, jsonObject } from "@runledger/events";
import * as z from "zod";
import { API } from "../env.ts";
import { base64Of } from "../media.ts";
import { route } from "./route.ts";
import { checkpoint, compaction, fitted, newMedia, providerBody, status, whole } from "./schemas.ts";

const SESSION = `${API}/sessions/{id}`;
const MAX_PAGE_BYTES = 65_536;
const model = z.string().optional().describe("The model, whose limits then apply.");

const planning = z.strictObject({
  dialect: dialect,
  params: jsonObject.optional().describe("The other fields of the request body, such as model and max_tokens."),
  window: z.int().positive().optional().describe("A window for this call alone."),
  focus: z.string().optional().describe("What a summary should dwell on."),
});

const render = route({
  name: "renderContext",
  method: "get",
  path: `${SESSION}/context`,
  summary: "The request body as the context stands. It records nothing, and may not fit",
  needs: [["read"]],
  query: z.strictObject({
    dialect: dialect,
    model,
    at: whole(1).optional().describe("As it stood after this event."),
  }),
  reply: z.object({ body: providerBody }),
  handle: async ({ open, query: { dialect, model, at } }) => ({
    body: await (await open()).render(dialect, { at, params: { model } }),
  }),
});

const fit = route({
  name: "fitContext",
  method: "post",
  path: `${SESSION}/context`,
  summary: "Prune and compact until the context fits, and render the next request",
  needs: [["append", "read"]],
  body: planning,
  reply: fitted,
  handle: async ({ open, body: { dialect, ...options } }) =>
    (await open()).context(dialect, { ...options, hideCredentials: true }),
});

const compact = route({
  name: "compact",
  method: "post",
  path: `${SESSION}/compact`,
  summary: "Write a checkpoint now",
  needs: [["append", "read"]],
  body: planning.partial().extend({ dryRun: z.boolean().optional().describe("Call no model and record nothing.") }),
  reply: compaction,
  handle: async ({ open, body }) => (await open()).compact(body),
});

const refQuery = z.strictObject({ ref: z.string(), maxBytes: whole(256, MAX_PAGE_BYTES).optional() });
const refPage = z.object({
  text: z.string(),
  next: z.string().optional().describe("The ref of the next page."),
  parts: z.array(newMedia).optional(),
});

function encoded({ parts, ...page }: Page): z.infer<typeof refPage> {
  return { ...page, parts: parts?.map((part) => ({ ...part, data: base64Of(part) })) };
}

const read = route({
  name: "read",
  method: "get",
  path: `${SESSION}/read`,
  summary: "One page of a ref, as the Read tool gives it",
  needs: [["read"]],
  query: refQuery,
  reply: refPage,
  handle: async ({ open, query }) => encoded(await (await open()).read(query)),
});

const checkedRead = route({
  name: "inspectRef",
  method: "get",
  path: `${SESSION}/inspect/read`,
  summary: "One page of a ref, if the events that it comes from still match their hashes",
  needs: [["read"]],
  query: refQuery,
  reply: refPage,
  handle: async ({ inspector, id, query: { ref, maxBytes = MAX_PAGE_BYTES } }) =>
    encoded(await inspector.read(id, ref, maxBytes)),
});

const getStatus = route({
  name: "status",
  method: "get",
  path: `${SESSION}/status`,
  summary: "How full the context is, and what the session has cost",
  needs: [["read"]],
  query: z.strictObject({ dialect: dialect.optional(), model, window: whole(1).optional() }),
  reply: status,
  handle: async ({ open, query: { model, ...options } }) => (await open()).status({ ...options, params: { model } }),
});

const checkpoints = route({
  name: "listCheckpoints",
  method: "get",
  path: `${SESSION}/checkpoints`,
  summary: "Every checkpoint, oldest first",
  needs: [["read"], ["audit"]],
  reply: z.object({ checkpoints: z.array(checkpoint) }),
  handle: async ({ open }) => ({ checkpoints: await (await open()).checkpoints() }),
});

export const CONTEXT_ROUTES = [render, fit, compact, read, checkedRead, getStatus, checkpoints];
