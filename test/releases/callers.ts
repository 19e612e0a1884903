// The fixtures' sessions that go through an adapter, so that a caller composes each request.
// `adapters` has the exports of `runledger/fetch` and `runledger/ai`, from the sources or from the build.
import { convertToModelMessages, generateText, jsonSchema, stepCountIs, wrapLanguageModel } from "ai";
import { CLIENTS, takeTurn } from "./clients.ts";
import { calling, PARAMS, shelf } from "./stand-in.ts";

export const SECRET = "The alarm's code is 5512, said nobody.";
export const SHOWN_ONLY = { type: "data-chart", data: { bins: [3, 1] } };

/** Posts bodies through the fetch adapter, to the stand-in and never to the network. */
export function poster({ ledgerFetch }, { fetch }, session, options = {}) {
  const through = ledgerFetch(session, { fetch, retry: { delayMs: 1 }, ...options });
  return (path, body) => through(`http://127.0.0.1${path}`, { method: "POST", body: JSON.stringify(body) });
}

/** Posts a chat whose texts are the user's and the model's in turn. */
export function chatter(adapters, provider, session) {
  return async (texts, options = {}, params = {}) => {
    const messages = texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
    const post = poster(adapters, provider, session, options);
    return (await post(CLIENTS["openai-chat"].path, { ...PARAMS["openai-chat"], messages, ...params })).json();
  };
}

/** A history with a cut result, a round of Read, a checkpoint and a reworded result. Gives it as its client holds it. */
async function client(ledger, provider, adapters, dialect) {
  const session = await ledger.session(`client/${dialect}`, { policy: { maxResultTokens: 400, tailTokens: 100 } });
  const post = poster(adapters, provider, session);
  const read = ({ text }) => ({
    calls: [{ name: "Read", input: { ref: text.match(/ledger:\/\/archive\/\w{26}/)[0] } }],
  });
  let history = [];
  provider.replies.push(calling("count", 1), read, { text: "Counted." });
  // The checkpoint lists the path among its terms.
  await takeTurn(post, dialect, history, "Count shelf 1.", () => `From stock/first_floor.csv:\n${shelf("1", 60)}`);
  provider.replies.push({ text: shelf("1", 12) });
  await takeTurn(post, dialect, history, "Is that all of it?", () => "");
  await session.compact(provider.model(dialect));

  provider.replies.push(calling("count", 2));
  await takeTurn(post, dialect, history, "Count shelf 2.", () => "Ten, says Clerk 7.");
  history = JSON.parse(JSON.stringify(history).replace("Clerk 7", "[masked]"));
  await takeTurn(post, dialect, history, "Thanks.", () => "");
  return history;
}

/** A chat that is reworded, cut by a window, regenerated, and compacted by its client, with threads beside it. */
async function chat(ledger, provider, adapters) {
  const post = chatter(adapters, provider, await ledger.session("chat"));
  const main = { thread: "main" };
  await post(["The code is 4071."]);
  await post(["The code is [masked].", "Noted.", "Count."]);
  await post(["Count.", "Noted.", "Again."]);
  const history = [
    "The code is [masked].",
    "Noted.",
    "Count.",
    "Noted.",
    "Again.",
    "Noted.",
    "Summarise our conversation.",
  ];
  await post(history, main);
  const summary = "The user and I counted the stock twice, under a code.";
  provider.replies.push({ text: summary });
  await post(history, main);
  await post([`Earlier: ${summary}`], main);
  for (const text of ["Ten.", "Eleven."]) {
    provider.replies.push({ text });
    await post([`Earlier: ${summary}`, "Noted.", "How many?"], main);
  }
  await post([`Earlier: ${summary}`, "Noted.", "Check that."], { thread: "checker" });
  await post(["Give it a title."], { thread: "title" });
  await post(["Give it two."], { thread: "title", requestId: "two" }, { n: 2 });
}

/** An erased message, which its client goes on sending. */
async function erased(ledger, provider, adapters) {
  const session = await ledger.session("erased");
  const post = chatter(adapters, provider, session);
  await post(["Hello."]);
  await post(["Hello.", "Noted.", SECRET]);
  for await (const { seq, payload } of session.messages({ last: 2 }))
    if (payload.content === SECRET) await ledger.erase(session.id, seq);
  await post(["Hello.", "Noted.", SECRET, "Noted.", "Forget that."]);
}

/** A server that sends only new messages. The last request has an id, so a repeat gets its answer. */
async function supplied(ledger, provider, adapters) {
  const post = chatter(adapters, provider, await ledger.session("supplied", { system: "You keep the stock." }));
  await post(["Next."], { history: "new" });
  await post(["Next."], { history: "new" });
  provider.replies.push({ text: "Shelf 9." });
  await post(["Which shelf?"], { history: "new", requestId: "which" });
}

/** A chat page on the AI SDK, with its own ids, a part that only it shows, and a call that awaits the SDK's approval. */
async function page(ledger, provider, adapters) {
  const session = await ledger.session("page");
  const { send } = provider.model("ai-sdk");
  // The middleware converts the recorded body for its model. The stand-in takes it as it was recorded.
  const doGenerate = async () => send(await session.request(session.seq));
  const model = wrapLanguageModel({
    model: { specificationVersion: "v3", provider: "any", modelId: "any-model", doGenerate },
    middleware: adapters.ledgerMiddleware(session, { answerId: "a1" }),
  });
  const inputSchema = jsonSchema({ type: "object" });
  const tools = adapters.ledgerTools(session, {
    count: { inputSchema, execute: () => ({ left: 3 }) },
    order: { inputSchema, needsApproval: true, execute: () => "Ordered." },
  });
  const asked = { id: "u1", role: "user", parts: [{ type: "text", text: "Fill shelf 1." }] };
  const messages = await convertToModelMessages(adapters.withMessageIds([asked]));
  provider.replies.push(calling("count", 1), calling("order", 1));
  await generateText({ model, tools, messages, stopWhen: stepCountIs(3) });
  const [, answer] = (await adapters.uiMessages(session)).messages;
  await adapters.saveUIMessages(session, [
    asked,
    { ...answer, metadata: { rating: 5 }, parts: [...answer.parts, SHOWN_ONLY] },
  ]);
}

/** Gives the history that the client of each dialect holds at the end. */
export async function writeCallers(ledger, provider, adapters) {
  const histories = {};
  for (const dialect of Object.keys(CLIENTS)) histories[dialect] = await client(ledger, provider, adapters, dialect);
  for (const write of [chat, erased, supplied, page]) await write(ledger, provider, adapters);
  return histories;
}
