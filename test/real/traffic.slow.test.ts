import { ledgerFetch } from "@runledger/adapters/fetch";
import { assembleStream } from "@runledger/formats";
import { expect, test } from "vitest";
import { allEvents, asWritten, EDITS } from "../support/faithful.ts";
import { eventsOf, testStore } from "../support/harness.ts";
import { hasTraffic, recordedExchanges } from "../support/traffic.ts";

const accepted = () => recordedExchanges().filter(({ status }) => status === 200);

/** Sends a recorded request through the adapter to a provider that gives the recorded answer. */
async function replay(session, { path, body, status, type, text }, attempts = 1) {
  const sent = [];
  const provider = async (_url, init) => {
    sent.push(String(init.body));
    return new Response(text, { status, headers: { "content-type": type } });
  };
  const through = ledgerFetch(session, { fetch: provider, retry: { attempts } });
  const response = await through(`http://127.0.0.1${path}`, { method: "POST", body: JSON.stringify(body) });
  return { sent, status: response.status, text: await response.text() };
}

function answerOf({ dialect, type, text }) {
  if (!type.includes("event-stream")) return JSON.parse(text);
  const stream = assembleStream(dialect);
  for (const [, data] of text.matchAll(/^data: ?(\{.*?)\r?$/gm)) stream.push(JSON.parse(data));
  return stream.response();
}

/** The next request of a client that sends the answer back exactly, and then says more. */
function echoOf(exchange) {
  const { dialect, body } = exchange;
  const answer = answerOf(exchange);
  const more = { role: "user", content: "And then?" };
  if (dialect === "anthropic")
    return { ...body, messages: [...body.messages, { role: "assistant", content: answer.content }, more] };
  if (dialect === "openai-chat") return { ...body, messages: [...body.messages, answer.choices[0].message, more] };
  if (dialect === "gemini") {
    const said = { ...answer.candidates?.[0].content, role: "model" };
    return { ...body, contents: [...[body.contents].flat(), said, { role: "user", parts: [{ text: "And then?" }] }] };
  }
  const input = typeof body.input === "string" ? [{ role: "user", content: body.input }] : (body.input ?? []);
  return { ...body, input: [...input, ...answer.output, more] };
}

test.skipIf(!hasTraffic)(
  "each request that a real provider accepted goes out as it came, its answer comes back as it came, and all reproduce",
  async () => {
    const { ledger, notices } = await testStore();
    const faults = [];
    for (const exchange of accepted()) {
      const { name, body } = exchange;
      // The steps of one recording share a session, whether or not they are one conversation.
      const { sent, status, text } = await replay(await ledger.session(name.replace(/#\d+$/, "")), exchange);
      if (sent.length !== 1 || JSON.stringify(asWritten(JSON.parse(sent[0]), body)) !== JSON.stringify(body))
        faults.push(
          `${name}: the request was changed, or sent ${sent.length} times: ${status} ${status === 200 ? "" : text.slice(0, 200)}`,
        );
      else if (status !== 200 || text !== exchange.text)
        faults.push(`${name}: the answer was changed: ${status} ${text.slice(0, 150)}`);
    }
    expect(faults).toEqual([]);
    expect(notices.filter(({ code }) => code === "suspected-truncation")).toEqual([]);
    expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
  },
  900_000,
);

test.skipIf(!hasTraffic)(
  "an exact echo of a real answer records no edit, and no message a second time",
  async () => {
    const { ledger } = await testStore();
    const faults = [];
    for (const exchange of accepted()) {
      const session = await ledger.session(exchange.name);
      await replay(session, exchange);
      const [request] = await eventsOf(session, "model.requested");
      // A stream that was accepted may still end in an error.
      if (request.payload.unfitted || (await eventsOf(session, "model.failed")).length > 0) continue;
      const { seq } = session;
      const body = echoOf(exchange);
      const { sent } = await replay(session, { ...exchange, body });
      const added = (await eventsOf(session)).filter((event) => event.seq > seq);
      const wrong = added.filter(({ type, imported }) => EDITS.includes(type) || imported).map(({ type }) => type);
      const said = added.filter(({ type }) => type === "user.message");
      if (wrong.length > 0 || said.length !== 1)
        faults.push(`${exchange.name}: ${wrong} and ${said.length} user messages`);
      else if (JSON.stringify(asWritten(JSON.parse(sent[0]), body)) !== JSON.stringify(body))
        faults.push(`${exchange.name}: changed`);
    }
    expect(faults).toEqual([]);
    expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
  },
  900_000,
);

test.skipIf(!hasTraffic)(
  "under observe each recorded request goes out to the byte, and its answer or refusal comes back so, in a tiny window",
  async () => {
    const { ledger } = await testStore();
    const faults = [];
    for (const exchange of recordedExchanges()) {
      const session = await ledger.session(exchange.name.replace(/#\d+$/, ""), { policy: "observe", window: 500 });
      const { sent, status, text } = await replay(session, exchange, 6);
      if (sent.length !== 1 || sent[0] !== JSON.stringify(exchange.body)) faults.push(`${exchange.name}: the request`);
      else if (status !== exchange.status || text !== exchange.text) faults.push(`${exchange.name}: the answer`);
    }
    expect(faults).toEqual([]);
    expect(await allEvents(ledger, "context.pruned")).toEqual([]);
    expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
  },
  900_000,
);
