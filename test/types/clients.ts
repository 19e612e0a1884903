// Compiled against the built package, and never run.
import type Anthropic from "@anthropic-ai/sdk";
import type OpenAI from "openai";
import type { Session } from "runledger";

export async function loop(session: Session, openai: OpenAI, anthropic: Anthropic): Promise<unknown[]> {
  const chat = await session.callModel("openai-chat", (body, info) => openai.chat.completions.create(body, info));
  const responses = await session.callModel("openai-responses", (body, info) => openai.responses.create(body, info));
  const messages = await session.callModel("anthropic", (body, info) => anthropic.messages.create(body, info));
  await session.callModel(
    "openai-chat",
    (body, info) => openai.chat.completions.create({ ...body, stream: true }, info),
    {
      onEvent: (chunk) => console.log(chunk.choices[0]?.delta.content),
    },
  );
  for (const call of chat.calls) await session.runTool(call, (input, { idempotencyKey }) => [input, idempotencyKey]);
  return [chat.response.choices, responses.response.output, messages.response.stop_reason];
}
