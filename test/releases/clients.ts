// A client in each dialect that keeps its own history, and sends each answer back as it came.
const SYSTEM = "You keep the stock.";
const parameters = { type: "object", properties: { shelf: { type: "integer" } } };
const user = (content) => ({ role: "user", content });

export const CLIENTS = {
  anthropic: {
    path: "/v1/messages",
    body: (messages) => ({
      ...{ model: "claude-opus-5-5", max_tokens: 500, system: SYSTEM },
      ...{ tools: [{ name: "count", input_schema: parameters }], messages },
    }),
    user,
    echo: ({ content }) => [{ role: "assistant", content }],
    results: ({ content }, text) =>
      content.flatMap(({ type, id }) =>
        type === "tool_use" ? user([{ type: "tool_result", tool_use_id: id, content: text }]) : [],
      ),
  },
  "openai-chat": {
    path: "/v1/chat/completions",
    body: (history) => ({
      model: "gpt-5.2",
      messages: [{ role: "system", content: SYSTEM }, ...history],
      tools: [{ type: "function", function: { name: "count", parameters } }],
    }),
    user,
    echo: ({ choices }) => [choices[0].message],
    results: ({ choices }, content) =>
      (choices[0].message.tool_calls ?? []).map(({ id }) => ({ role: "tool", tool_call_id: id, content })),
  },
  "openai-responses": {
    path: "/v1/responses",
    body: (input) => ({
      ...{ model: "gpt-5.2", store: false, include: ["reasoning.encrypted_content"], instructions: SYSTEM },
      ...{ tools: [{ type: "function", name: "count", parameters }], input },
    }),
    user,
    echo: ({ output }) => output,
    results: ({ output }, text) =>
      output.flatMap(({ call_id }) => (call_id ? { type: "function_call_output", call_id, output: text } : [])),
  },
  gemini: {
    path: "/v1beta/models/gemini-3-pro:generateContent",
    body: (contents) => ({
      systemInstruction: { parts: [{ text: SYSTEM }] },
      tools: [{ functionDeclarations: [{ name: "count", parameters }] }],
      contents,
    }),
    user: (text) => ({ role: "user", parts: [{ text }] }),
    echo: ({ candidates }) => [candidates[0].content],
    results: ({ candidates }, output) =>
      candidates[0].content.parts.flatMap(({ functionCall: call }) =>
        call ? { role: "user", parts: [{ functionResponse: { name: call.name, response: { output } } }] } : [],
      ),
  },
};

/** Says `text`, and answers each call with what `tool` gives, until the model has finished. */
export async function takeTurn(post, dialect, history, text, tool) {
  const client = CLIENTS[dialect];
  for (let next = [client.user(text)]; next.length > 0; ) {
    history.push(...next);
    const response = await post(client.path, client.body(history));
    if (!response.ok) throw new Error(await response.text());
    const answer = await response.json();
    history.push(...client.echo(answer));
    next = client.results(answer, tool());
  }
}
