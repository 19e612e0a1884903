// Each case has a usual `size`. Its `prepare` sets a store up for some size, and gives the work to measure.
import { join } from "node:path";
import { sourceText, TOOL } from "../workload.mjs";
import { chatMessages, writeTranscript } from "./transcripts.mjs";

const range = (length, make) => Array.from({ length }, (_, index) => make(index));
const say = (content) => ({ type: "user.message", payload: { content } });
const textAt = (index, bytes = 500) => sourceText(1e6 + index * bytes, bytes);
const history = (steps) => range(steps, (index) => chatMessages(index + 1)).flat();
const callAt = (index) => ({ type: "call", id: `call_${index}`, name: TOOL, arguments: `{"path":"${index}.ts"}` });

async function ask(session, count) {
  const content = range(count, callAt);
  const { events } = await session.append([say("Read these."), { type: "model.responded", payload: { content } }]);
  return range(count, (index) => ({ eventId: events[1].id, index }));
}

async function storeResult(session, text) {
  const [call] = await ask(session, 1);
  await session.runTool(call, () => text);
  for await (const { id } of session.events({ from: session.seq })) return `ledger://archive/${id}`;
}

async function readToEnd(session, ref) {
  for (let next = ref; next; ) ({ next } = await session.read({ ref: next }));
}

async function withHistory(session, steps) {
  await session.sync("openai-chat", { messages: history(steps) });
  await session.status();
}

/** The text goes through every stage that looks into text: as a message, an answer, arguments and a result. */
const awkward = (unit, opening = "") => ({
  size: 200_000,
  unit: "characters",
  prepare({ session }, size) {
    const text = opening + unit.repeat(size / unit.length);
    const call = { id: "c", type: "function", function: { name: TOOL, arguments: JSON.stringify({ text }) } };
    const messages = [
      { role: "user", content: text },
      { role: "assistant", content: text, tool_calls: [call] },
      { role: "tool", tool_call_id: "c", content: text },
      { role: "assistant", content: "Done." },
      { role: "user", content: "Go on." },
    ];
    return async () => {
      await session.sync("openai-chat", { messages });
      await session.sync("openai-chat", { messages: [...messages, { role: "user", content: text.slice(0, 100) }] });
      await session.context("anthropic", { window: 20_000 });
      await readToEnd(session, "ledger://search?q=absent");
      const refusal = Object.assign(new Error(text), { status: 400, error: { message: text } });
      await session
        .callModel("anthropic", () => Promise.reject(refusal))
        .catch((error) => error === refusal || Promise.reject(error));
    };
  },
});

export const CASES = {
  "Append a result and render": {
    size: 800_000,
    unit: "bytes",
    prepare:
      ({ session }, size) =>
      () =>
        storeResult(session, sourceText(0, size)).then(() => session.context("anthropic")),
  },
  "Append a batch": {
    size: 1000,
    unit: "events",
    prepare:
      ({ session }, size) =>
      () =>
        session.append(range(size, (index) => say(textAt(index)))),
  },
  "Run parallel calls and render": {
    size: 100,
    unit: "calls",
    prepare:
      ({ session }, size) =>
      async () => {
        await Promise.all((await ask(session, size)).map((call) => session.runTool(call, () => textAt(call.index))));
        await session.context("anthropic");
      },
  },
  "Append a message and render": {
    size: 2000,
    unit: "parts",
    prepare:
      ({ session }, size) =>
      async () => {
        await session.append([say(range(size, (index) => ({ type: "text", text: textAt(index, 50) })))]);
        for (const dialect of ["anthropic", "openai-chat", "gemini"]) await session.context(dialect, { window: 1e7 });
      },
  },
  "Configure tools and render": {
    size: 500,
    unit: "tools",
    prepare:
      ({ session }, size) =>
      async () => {
        const parameters = { type: "object", properties: { path: { type: "string" } } };
        // Such names have to be respelled for a provider.
        const tools = range(size, (index) => ({
          name: `files: read ${index}`,
          description: textAt(index),
          parameters,
        }));
        await session.configure({ tools });
        await session.append([say("Start.")]);
        for (const dialect of ["anthropic", "gemini"]) await session.context(dialect, { window: 1e7 });
      },
  },
  "Import a transcript": {
    size: 300,
    unit: "steps",
    async prepare({ ledger, folder }, steps) {
      const file = join(folder, "transcript.jsonl");
      await writeTranscript(file, "Claude Code log", { steps });
      return () => ledger.import(file);
    },
  },
  "Sync a history, twice": {
    size: 300,
    unit: "steps",
    prepare({ session }, steps) {
      const messages = history(steps + 1);
      return async () => {
        await session.sync("openai-chat", { messages: messages.slice(0, -2) });
        await session.sync("openai-chat", { messages });
      };
    },
  },
  "Fit a history": {
    size: 300,
    unit: "steps",
    prepare: ({ session }, steps) => withHistory(session, steps).then(() => () => session.fit({ window: 32_000 })),
  },
  "Search a history": {
    size: 300,
    unit: "steps",
    prepare: ({ session }, steps) =>
      withHistory(session, steps).then(() => () => readToEnd(session, "ledger://search?q=errors")),
  },
  "Read a result to its end": {
    size: 800_000,
    unit: "bytes",
    prepare: ({ session }, size) =>
      storeResult(session, sourceText(0, size)).then((ref) => () => readToEnd(session, ref)),
  },
  "Read a message to its end": {
    size: 400_000,
    unit: "bytes",
    prepare: ({ session }, size) =>
      session.append([say(sourceText(0, size))]).then(() => () => readToEnd(session, "ledger://history/2")),
  },
  "Receive one streamed event": {
    size: 800_000,
    unit: "bytes",
    async prepare({ session }, size) {
      await session.append([say("Write.")]);
      const choices = [{ index: 0, delta: { content: sourceText(0, size) }, finish_reason: "stop" }];
      const bytes = Buffer.from(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
      const packets = range(Math.ceil(bytes.length / 4096), (index) =>
        bytes.subarray(index * 4096, (index + 1) * 4096),
      );
      const headers = { "content-type": "text/event-stream" };
      return () => session.callModel("openai-chat", () => new Response(ReadableStream.from(packets), { headers }));
    },
  },
  "Fork the last of a chain and render": {
    size: 10,
    unit: "forks",
    async prepare({ ledger, session }, depth) {
      let last = session;
      for (let index = 0; index < depth; index++) {
        await last.append([say(textAt(index))]);
        last = await ledger.fork(last.id, `fork-${index}`);
      }
      return async () => (await ledger.fork(last.id, "last")).context("anthropic");
    },
  },
  "List sessions": {
    size: 300,
    unit: "sessions",
    async prepare({ ledger }, count) {
      for (let index = 0; index < count; index++) await ledger.session(`session-${index}`);
      return async () => {
        for await (const { error } of ledger.sessions()) if (error) throw new Error(error);
      };
    },
  },
  "Rebuild, list checkpoints and render": {
    size: 40,
    unit: "checkpoints",
    async prepare({ ledger, session }, count) {
      for (let index = 0; index < count; index++) {
        await storeResult(session, textAt(index, 5000));
        await session.compact();
      }
      return async () => {
        await ledger.rebuild(session.id);
        await session.checkpoints();
        await session.context("anthropic");
      };
    },
  },
  "Pin, compact and render": {
    size: 100,
    unit: "pins",
    async prepare({ session }, count) {
      const { events } = await session.append(range(3 * count, (index) => say(textAt(index, index % 3 ? 1000 : 100))));
      return async () => {
        for (let index = 0; index < count; index++) await session.pin(events[3 * index].seq);
        await session.compact();
        await session.context("anthropic");
      };
    },
  },
  "One long line": awkward("word "),
  "Only white space": awkward(" \n\t"),
  "A run of one letter": awkward("a"),
  "A run of colons in a URL": awkward(":", "https://"),
  "Pieces of our own placeholders": awkward(" at ledger://a, from the result of ", "["),
};
