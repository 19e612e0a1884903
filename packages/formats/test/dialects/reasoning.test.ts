import { partsOf } from "@runledger/events";
import { parseResponse } from "@runledger/formats";
import { describe, expect, test } from "vitest";
import { assistant, call, native, opaque, rendered, signed, text, user } from "./support.ts";

const thought = (dialect, fields) => ({ type: "reasoning", text: "hm", ...native(dialect, fields) });

describe.each([
  ["anthropic", thought("anthropic", { signature: "secret" })],
  ["openai-chat", { ...thought("openai-chat", { field: "reasoning_content" }), text: "secret" }],
  ["openai-responses", thought("openai-responses", { type: "reasoning", id: "rs_1", encrypted_content: "secret" })],
  ["gemini", thought("gemini", { thoughtSignature: "secret" })],
  ["ai-sdk", thought("ai-sdk", { providerOptions: { anthropic: { signature: "secret" } } })],
])("%s", (dialect, part) => {
  const sends = (model, fields) => {
    const answer = assistant([part, call()], { origin: { api: dialect, model: "x" }, ...fields });
    return JSON.stringify(rendered(dialect, [user("a"), answer], { model })).includes("secret");
  };

  test("reasoning is left out for another model, and returns with its own", () => {
    expect(["x", "y", "x"].map((model) => sends(model))).toEqual([true, false, true]);
  });

  test("reasoning that the provider refused is left out", () => {
    expect(sends("x", { opaqueRefused: true })).toBe(false);
  });

  test("an unanswered call gets a result, and its reasoning stays", () => {
    expect(sends("x", { results: [] })).toBe(true);
  });

  test("an answer that died in its reasoning is left out", () => {
    expect(JSON.stringify(rendered(dialect, [user("a"), assistant([part])]))).not.toMatch(/secret|hm/);
  });
});

test("answering an orphan call leaves a signed message as it was", () => {
  const answer = (results) =>
    rendered("anthropic", [user("a"), assistant([signed("hm"), call()], results)]).messages[1];
  expect(answer({ results: [] })).toEqual(answer({}));
});

describe("openai-responses", () => {
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e" },
    {
      type: "message",
      role: "assistant",
      id: "msg_1",
      phase: "commentary",
      content: [{ type: "output_text", text: "ok", annotations: [] }],
    },
    { type: "function_call", id: "fc_1", call_id: "c1", name: "run", arguments: "{}" },
  ];
  const step = (items, fields) =>
    assistant(partsOf(parseResponse("openai-responses", { output: items }).content), fields);
  const sent = (steps, params = {}) =>
    rendered("openai-responses", [user("a"), ...steps], { params }).input.filter(
      ({ role, type }) => role !== "user" && !type.endsWith("_output"),
    );
  const stripped = [
    { type: "message", role: "assistant", phase: "commentary", content: "ok" },
    { type: "function_call", call_id: expect.any(String), name: "run", arguments: "{}" },
  ];

  test("a step that is cut after any item keeps its order and ids, and never ends in reasoning", () => {
    expect([1, 2, 3].map((end) => sent([step(output.slice(0, end))]))).toEqual([[], output.slice(0, 2), output]);
  });

  test("when the reasoning is refused, the ids go with it and the phase stays", () => {
    expect(sent([step(output, { opaqueRefused: true })])).toEqual(stripped);
  });

  test("reasoning that is only an id is sent only if the provider stores it", () => {
    const bare = [{ type: "reasoning", id: "rs_1", summary: [] }, ...output.slice(1)];
    expect([sent([step(bare)]), sent([step(bare)], { store: false })]).toEqual([bare, stripped]);
  });

  test("an item id is never sent twice", () => {
    expect(sent([step(output), step(output)])).toEqual([...output, ...stripped]);
  });

  test("reasoning goes when the blank message that it needs does", () => {
    const blank = { ...output[1], content: [{ type: "output_text", text: " " }] };
    expect(sent([step(output.with(1, blank))])).toEqual(stripped.slice(1));
  });

  test("an approval request that nobody answered, and an answer to none, become text", () => {
    const asked = step([{ type: "mcp_approval_request", id: "mcpr_1" }]);
    const data = { type: "mcp_approval_response", approval_request_id: "mcpr_2" };
    const { input } = rendered("openai-responses", [
      asked,
      user(opaque(data, { dialect: "openai-responses", text: "yes" })),
    ]);
    expect(input.slice(1).map(({ content }) => content)).toEqual(["[mcp_approval_request]", "yes"]);
  });
});

describe("gemini", () => {
  const STAND_IN = "skip_thought_signature_validator";
  const own = assistant([call(native("gemini", { thoughtSignature: "sig" })), call()], {
    origin: { model: "gemini-3-pro" },
  });
  const foreign = assistant([text("b"), call(), call()], { origin: { api: "anthropic", model: "claude-opus-5" } });
  const signatures = (model, ...later) =>
    rendered("gemini", [user("a"), own, foreign, ...later], { model })
      .contents.flatMap(({ parts }) => parts.filter((part) => part.functionCall))
      .map((part) => part.thoughtSignature);

  test("a signature returns on its part, and only an unsigned first call gets the stand-in", () => {
    expect(signatures("models/gemini-3-pro")).toEqual(["sig", undefined, STAND_IN, undefined]);
  });

  test("the stand-in stays when its turn ends, so that the prefix does", () => {
    expect(signatures("gemini-3-pro", user("next"))).toEqual(signatures("gemini-3-pro"));
  });

  test("a model that checks no signatures gets no stand-in", () => {
    expect(signatures("gemini-2.5-pro").filter(Boolean)).toEqual([]);
  });

  test("the compatible endpoint gets the stand-in too", () => {
    const { tool_calls } = rendered("openai-chat", [foreign], { model: "gemini-3-pro" }).messages[1];
    expect(tool_calls.map((each) => each.extra_content?.google.thought_signature)).toEqual([STAND_IN, undefined]);
  });
});

test("DeepSeek gets reasoning on every step of calls, after an edit too", () => {
  const own = assistant([thought("openai-chat", { field: "reasoning_content" }), call()], { prefixChanged: true });
  const { messages } = rendered("openai-chat", [own, assistant([call()])], { model: "deepseek-reasoner" });
  expect(messages.filter(({ role }) => role === "assistant").map((each) => each.reasoning_content)).toEqual(["hm", ""]);
});

test("the AI SDK gets plain reasoning back only if it came through the SDK", () => {
  const first = (api) =>
    rendered("ai-sdk", [assistant([{ type: "reasoning", text: "hm" }, call()], { origin: { api } })]).messages[1]
      .content[0].type;
  expect(["ai-sdk", "anthropic"].map(first)).toEqual(["reasoning", "tool-call"]);
});
