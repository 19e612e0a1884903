// A client that writes its own Chat Completions requests, as the ledger and the provider meet it.
import { ledgerFetch } from "@runledger/adapters/fetch";
import { expect } from "vitest";
import { asWritten } from "../support/faithful.ts";
import { eventsOf } from "../support/harness.ts";
import { fetchWorld } from "./fetch-clients.ts";

export const CHAT = "/v1/chat/completions";
export const system = (content) => ({ role: "system", content });
export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const result = ({ id }, content) => ({ role: "tool", tool_call_id: id, content });
export const toolsOf = (...names) => names.map((name) => ({ type: "function", function: { name } }));

const textOf = ({ payload: { content } }) =>
  typeof content === "string" ? content : content.map((part) => part.text ?? part.arguments).join("");

/** The texts of a session's conversation. */
export async function said(session) {
  const texts = [];
  for await (const message of session.messages()) texts.push(textOf(message));
  return texts;
}

export async function callerWorld(replies = [], { provider, window, ...options } = {}) {
  const world = await fetchWorld(replies, { provider, window, ...options });
  const bodyOf = (messages, more) => ({ model: "gpt-5.2", messages, ...more });
  const request = (messages, { headers, through = world.fetch, ...more } = {}) =>
    world.post(CHAT, bodyOf(messages, more), { headers, through });
  return Object.assign(world, {
    request,
    /** Gives the model's message. */
    async chat(messages, more = {}) {
      const response = await request(messages, more);
      const body = await response.json();
      expect(body.error).toBeUndefined();
      await world.store.summarised();
      return body.choices[0].message;
    },
    /** The same, once the provider has got the request as it was written. */
    async faithfully(messages, { headers, through, ...more } = {}) {
      const message = await world.chat(messages, { headers, through, ...more });
      const body = bodyOf(messages, more);
      expect(JSON.stringify(asWritten(world.provider.requests.at(-1).body, body))).toBe(JSON.stringify(body));
      return message;
    },
    /** Goes on as a new process would. */
    async restart() {
      world.session = await (await world.store.reopen()).session("s");
      world.fetch = ledgerFetch(world.session, { retry: { delayMs: 1 }, ...options });
    },
    count: async (...types) => (await eventsOf(world.session, ...types)).length,
    threads: async () => world.session.threads(),
    warnings: (code) => world.store.notices.filter((notice) => notice.code === code),
    async verify() {
      expect((await world.store.ledger.verify(undefined, { requests: true })).findings).toEqual([]);
    },
  });
}
