// Gives the built library input that is past a limit, and prints how each attempt ended. Its heap is capped.
import { openLedger } from "runledger";
import { ledgerFetch } from "runledger/fetch";

const ledger = await openLedger(process.argv[2], { onNotice() {} });
const session = await ledger.session("s");
const say = (content) => ({ type: "user.message", payload: { content } });
await session.append([say("Hello.")]);

const MIB = 2 ** 20;
const endless = (text, type) => () => {
  const chunk = Buffer.alloc(MIB, text);
  return new Response(new ReadableStream({ pull: (stream) => stream.enqueue(chunk) }), {
    headers: { "content-type": type },
  });
};
const media = { type: "media", mediaType: "video/mp4", data: Buffer.alloc(MIB) };

const ATTEMPTS = {
  "text that its escapes make six times as long": () => session.append([say("\0".repeat(30 * MIB))]),
  "one text used many times": () => session.append([say(Array(1e4).fill({ type: "text", text: "x".repeat(MIB) }))]),
  "a million wrong parts": () => session.append([say(Array(1e6).fill(0))]),
  "a batch of ten gigabytes": () => session.append(Array(1e4).fill(say([media]))),
  "an endless answer": () => session.callModel("anthropic", endless(" ", "application/json")),
  "an endless stream": () => session.callModel("anthropic", endless(`:${" ".repeat(1022)}\n`, "text/event-stream")),
  "a bottomless answer": () => session.callModel("anthropic", () => new Response("[".repeat(20 * MIB))),
  async "an endless answer to the fetch adapter"() {
    const send = ledgerFetch(session, { fetch: endless(" ", "application/json") });
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hello." }] });
    throw (await (await send("http://127.0.0.1/v1/chat/completions", { method: "POST", body })).json()).error;
  },
  async "a tool's result that expands without end"() {
    const content = [{ type: "call", name: "t", arguments: "{}" }];
    const { events } = await session.append([{ type: "model.responded", payload: { content } }]);
    let value = "x".repeat(1000);
    for (let level = 0; level < 100; level++) value = [value, value];
    return (await session.runTool({ eventId: events[0].id, index: 0 }, () => value)).text.split("\n").at(-1);
  },
};

const endings = {};
for (const [name, attempt] of Object.entries(ATTEMPTS))
  endings[name] = await attempt().catch((error) => error.code ?? error.stack);
await ledger.close();
console.log(JSON.stringify(endings));
