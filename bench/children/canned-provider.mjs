// A provider that takes no time: it reads the request and gives a fixed answer, so that what is measured is the client.
import { createServer } from "node:http";

const BYTES_PER_TOKEN = 3.8;

const chat = (choice) => ({
  id: "c",
  object: "chat.completion",
  created: 1,
  model: "m",
  choices: [{ index: 0, ...choice }],
});

function answersTo(tokens) {
  const usage = { input_tokens: tokens, output_tokens: 2 };
  const chatUsage = { prompt_tokens: tokens, completion_tokens: 2, total_tokens: tokens + 2 };
  const message = { id: "m", type: "message", role: "assistant", model: "m", usage };
  return {
    "/v1/chat/completions": {
      whole: {
        ...chat({ message: { role: "assistant", content: "Noted." }, finish_reason: "stop" }),
        usage: chatUsage,
      },
      events: [
        chat({ delta: { role: "assistant", content: "Noted." } }),
        { ...chat({ delta: {}, finish_reason: "stop" }), usage: chatUsage },
      ],
      last: "data: [DONE]\n\n",
    },
    "/v1/messages": {
      whole: { ...message, content: [{ type: "text", text: "Noted." }], stop_reason: "end_turn" },
      events: [
        { type: "message_start", message: { ...message, content: [] } },
        { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
        { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Noted." } },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
        { type: "message_stop" },
      ],
      last: "",
    },
  };
}

const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray());
  const { whole, events, last } = answersTo(Math.round(body.length / BYTES_PER_TOKEN))[request.url];
  if (!body.includes('"stream":true'))
    return response.setHeader("content-type", "application/json").end(JSON.stringify(whole));
  response.setHeader("content-type", "text/event-stream");
  for (const event of events)
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  return response.end(last);
});
// Closing an idle connection could make a client send again, and the benchmark counts requests.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })));
