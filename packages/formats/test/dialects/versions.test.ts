import { sha256 } from "@runledger/events";
import { headersFor, parseRequest, parseResponse, render } from "@runledger/formats";
import { describe, expect, test } from "vitest";
import { ADDITION, CASES, DOCX, EFFORT, MARKER, paused, REASONING, SEARCH, THINKING } from "./changed-cases.ts";
import {
  assistant,
  blocks,
  historyOf,
  opaque,
  promptOf,
  rendered,
  system,
  targetOf,
  text,
  unmarked,
  user,
} from "./support.ts";
import FIRST from "./version-1.json" with { type: "json" };

/** The body of a case, with any of its parts replaced. */
function sent(name, changes = {}) {
  const [dialect, model, messages, params = {}] = CASES[name];
  const all = { model, messages, params, ...changes };
  return rendered(dialect, all.messages, { ...unmarked(dialect, all.model), params: all.params });
}

const idsIn = (body) => blocks(body).flatMap(({ type, id }) => (type === "tool_use" ? id : []));
const rolesIn = (body) => historyOf(body).map(({ role }) => role);
const lastWords = (body) => blocks(body).at(-1).text;

test.each(Object.entries(CASES))(
  "version 1 still renders %s as release 0.1.0 did",
  (name, [dialect, model, messages, params = {}]) => {
    const { capabilities, hash } = FIRST[name];
    const hashOf = (target) =>
      sha256(
        JSON.stringify(
          render(dialect, { system: [], tools: [], messages }, targetOf(dialect, { model, params, ...target })),
        ),
      );
    // The newest version comes first, so that whatever it leaves in the cache is there to be misused.
    for (const _ of [1, 2]) hashOf({ capabilities });
    expect(hashOf({ version: 1, capabilities })).toBe(hash);
    expect(hashOf({})).not.toBe(hash);
  },
);

describe("ids", () => {
  test("a call's id goes back as it is to the model that issued it, and is repaired for another", () => {
    const [dialect, model, messages] = CASES.ownId;
    expect(idsIn(render(dialect, { system: [], tools: [], messages }, targetOf(dialect, { model })))).toEqual([
      "functions.run:0",
    ]);
    expect(idsIn(sent("ownId", { model: "gpt-5.2" }))).toEqual(["functions_run_0_1"]);
  });

  test("a model that counts its calls is shown a reused id with another count", () => {
    expect(idsIn(sent("countedIds"))).toEqual(["functions.run:0", "functions.run:1"]);
  });

  test("reasoning goes back to a server that makes ids of its own, and not to OpenAI", () => {
    expect(sent("reasoningId").input[1]).toEqual(REASONING);
    expect(sent("reasoningId", { model: "gpt-5.2" }).input[1].type).toBe("function_call");
  });

  test("reasoning is left out once the message that followed it has lost its id", () => {
    expect(rolesIn(sent("looseReasoning"))).toEqual(["user", "assistant", "user"]);
  });
});

test("DeepSeek is sent an answer's words before its calls", () => {
  expect(blocks(sent("interleaved")).map(({ type }) => type)).toEqual([
    "text",
    "text",
    "tool_use",
    "tool_use",
    "tool_result",
    "tool_result",
  ]);
});

test("a Word document and a QuickTime video are sent as files", () => {
  expect(blocks(sent("docx"))).toEqual([
    { type: "input_file", filename: "a.docx", file_data: `data:${DOCX};base64,AAEC` },
  ]);
  expect(sent("mov").contents[0].parts).toEqual([{ inlineData: { mimeType: "video/mov", data: "AAEC" } }]);
});

test.each(["chatEffort", "responsesEffort", "sdkEffort"])(
  "a temperature is sent only at an effort of none: %s",
  (name) => {
    expect(sent(name).temperature).toBe(0.2);
    const params = JSON.parse(JSON.stringify(CASES[name][3]).replace("none", "low"));
    expect(sent(name, { params })).not.toHaveProperty("temperature");
  },
);

test("o3-mini keeps its stop sequences, and o3 does not", () => {
  expect(Object.keys(sent("stop"))).toEqual(["stop", "model", "messages"]);
  expect(Object.keys(sent("stop", { model: "o3" }))).toEqual(["model", "messages"]);
});

describe("Anthropic's system messages", () => {
  test("keep their role, options and changes of tools, under the betas that those need", () => {
    const body = sent("systemTurns");
    expect(body.messages).toEqual([
      { role: "system", content: [], ...EFFORT },
      user("Hi."),
      system("Be brief.", ADDITION),
    ]);
    expect(headersFor("anthropic", body)["anthropic-beta"]).toMatch(/output-config.*tool-changes/);
    expect(promptOf(parseRequest("anthropic", body)).messages).toMatchObject(CASES.systemTurns[2]);
  });

  test("are the user's words for a model that takes none", () => {
    expect(sent("systemTurns", { model: "claude-opus-4-7" }).messages).toEqual([
      user("Hi.", "<system>\nBe brief.\n</system>"),
    ]);
  });

  test("wait for the place between the user's turn and the model's", () => {
    const messages = [system("A."), user("B."), assistant(["C."]), system("D."), assistant(["E."]), system("F.")];
    expect(blocks(sent("systemTurns", { messages })).map((block) => block.text)).toEqual([
      "B.",
      "A.",
      "C.",
      "Continue.",
      "D.",
      "E.",
      "Continue.",
      "F.",
    ]);
  });

  test("leave the cache marker to the user's turn before them", () => {
    const [dialect, model, messages] = CASES.systemTurns;
    expect(rendered(dialect, messages, { model }).messages[1]).toEqual(user({ ...text("Hi."), ...MARKER }));
  });
});

describe("an answer that Anthropic paused", () => {
  const asItCame = { role: "assistant", content: [text("Looking."), SEARCH] };

  test("goes back last and unchanged, also as a caller's copy", () => {
    const [copy] = promptOf(parseRequest("anthropic", { messages: [asItCame] })).messages;
    for (const answer of [paused, { ...copy, written: true }]) {
      const body = rendered("anthropic", [user("Hi."), answer], { model: "claude-opus-5" });
      expect(body.messages).toEqual([user({ ...text("Hi."), ...MARKER }), asItCame]);
    }
  });

  test("is one message with the answer that took it up", () => {
    const found = { type: "web_search_tool_result", tool_use_id: SEARCH.id, content: [] };
    const messages = [user("Hi."), paused, assistant([opaque(found), "Found."]), user("Good.")];
    expect(sent("paused", { messages }).messages[1].content).toEqual([...asItCame.content, found, text("Found.")]);
  });

  test("has words in place of its open call once the user has spoken", () => {
    for (const _ of [1, 2]) sent("paused");
    const messages = [...CASES.paused[2], user("Stop.")];
    expect(sent("paused", { messages }).messages[1].content).toEqual([text("Looking."), text("[searched]")]);
  });
});

test("thinking outlasts an edit on a model that is not Claude, and not under a name that may be Claude's", () => {
  const thinks = (model) => blocks(sent("unbound", { model })).some(({ type }) => type === "thinking");
  expect(["minimax-m2", "claude-opus-9-9", "opus", undefined].map(thinks)).toEqual([true, false, false, false]);
});

describe("a history that ends in a caller's own assistant message", () => {
  test.each([
    ["claudePrefill", "It is"],
    ["chatPrefill", "It is "],
    ["responsesPrefill", "It is "],
  ])("is prefill, and stays next to its answer: %s", (name, words) => {
    expect(lastWords(sent(name))).toBe(words);
    const messages = [...CASES[name][2], assistant(["noon."]), user("Good.")];
    expect(JSON.stringify(sent(name, { messages }))).not.toContain("Continue.");
  });

  test.each([
    ["the model takes no prefill", { model: "claude-sonnet-4-6" }],
    ["the model thinks", { params: { thinking: { type: "enabled", budget_tokens: 1024 } } }],
    ["the model wrote it", { messages: [user("Hi."), assistant(["It is"])] }],
  ])("gains a user turn if %s", (_, changes) => {
    expect(lastWords(sent("claudePrefill", changes))).toBe("Continue.");
  });
});

describe("Chat", () => {
  test("a router is sent the newest four of a caller's cache markers, and OpenAI none", () => {
    const [marked] = CASES.routerMarker[2];
    const messages = Array.from({ length: 6 }, () => ({ ...marked }));
    const markers = (model) =>
      blocks(sent("routerMarker", { model, messages })).map((block) => "cache_control" in block);
    for (const _ of [1, 2, 3])
      expect(markers("anthropic/claude-opus-5")).toEqual([false, false, true, true, true, true]);
    expect(markers("gpt-5.2")).not.toContain(true);
  });

  test("Mistral gets its thinking back, and a prefix while that is last", () => {
    const answer = { role: "assistant", content: [THINKING, text("It is")] };
    for (const _ of [1, 2]) expect(sent("mistral").messages.at(-1)).toEqual({ ...answer, prefix: true });
    expect(sent("mistral", { messages: [...CASES.mistral[2], user("On.")] }).messages[1]).toEqual(answer);
  });

  test("an empty function_call is no call", () => {
    const message = { role: "assistant", content: "Yes.", function_call: { name: "", arguments: "" } };
    expect(parseResponse("openai-chat", { choices: [{ message, finish_reason: "stop" }] })).toMatchObject({
      content: [text("Yes.")],
      stopReason: "end",
    });
  });
});

test("a lone system item stays in the input of Responses", () => {
  const input = ["system", "user"].map((role) => ({ type: "message", role, content: "Answer in JSON." }));
  expect(rendered("openai-responses", promptOf(parseRequest("openai-responses", { input })))).toEqual({ input });
});
