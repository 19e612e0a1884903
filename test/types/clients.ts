// Compiled against the built package, and never run.
import type Anthropic from "@anthropic-ai/sdk";
import type OpenAI from "openai";
import type { Ledger, Session } from "runledger";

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

interface Owner {
  user: string;
}

export async function sdkTypes(
  ledger: Ledger,
  anthropic: Anthropic,
  openai: OpenAI,
  given: { tools: Anthropic.Tool[]; chatTools: OpenAI.ChatCompletionTool[]; schema: OpenAI.FunctionParameters },
  metadata: Owner,
): Promise<unknown[]> {
  const session = await ledger.session("a", {
    metadata,
    tools: [{ name: "grep", parameters: given.schema }],
    summariser: { dialect: "anthropic", send: (body, info) => anthropic.messages.create(body, info) },
  });
  const streamed = await session.callModel("anthropic", (body, info) => anthropic.messages.create(body, info), {
    params: { tools: given.tools, stream: true },
    onEvent: (event) => event.type === "content_block_delta" && process.stdout.write(event.delta.type),
  });
  await session.callModel("openai-chat", (body, info) => openai.chat.completions.create(body, info), {
    params: { tools: given.chatTools, stream: true },
    onEvent: (chunk) => chunk.choices,
  });
  await session.compact({ dialect: "anthropic", send: (body, info) => anthropic.messages.create(body, info) });
  await ledger.session("b", { spawnedBy: { session: session.id, call: streamed.calls[0] } });
  for await (const { payload } of session.events({ types: ["model.responded"] })) console.log(payload.usage);
  // @ts-expect-error Without `types`, an event may be of any type.
  for await (const { payload } of session.events()) console.log(payload.usage);
  return [streamed.response.stop_reason];
}
