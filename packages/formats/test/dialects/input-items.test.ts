import { parseRequest, parseResponse, render } from "@runledger/formats";
import { expect, test } from "vitest";
import { blocks, promptOf, targetOf } from "./support.ts";

const DIALECT = "openai-responses";
const said = (role, content) => ({ type: "message", role, content });
const TOOLS = { type: "additional_tools", role: "developer", tools: [{ type: "custom", name: "exec" }] };
const EFFORT = { type: "configuration_update", reasoning: { effort: "high" } };
const UNKNOWN = { type: "weather_report", sky: "clear" };
const LETTER = {
  type: "agent_message",
  author: "/a",
  recipient: "/",
  content: [{ type: "input_text", text: "Done." }],
};
const TRIGGER = { type: "compaction_trigger" };

const parsed = (input) => parseRequest(DIALECT, { input });
const sent = (prompt, dialect = DIALECT) => render(dialect, prompt, targetOf(dialect));

test.each([
  [TOOLS, "system"],
  [EFFORT, "system"],
  [UNKNOWN, "system"],
  [LETTER, "user"],
  [TRIGGER, "user"],
])("%j is input, even where it opens a history", (data, role) => {
  expect(parsed([data])).toMatchObject({ messages: [{ role, content: [{ type: "opaque", data }] }] });
});

test("an unknown item in an answer is part of that answer", () => {
  expect(parseResponse(DIALECT, { output: [UNKNOWN] }).content).toMatchObject([{ type: "opaque", data: UNKNOWN }]);
});

test("input items go back as they came, in their places", () => {
  const input = [TOOLS, said("developer", "Be brief."), said("user", "Go."), EFFORT, said("assistant", "Yes."), LETTER];
  expect(sent(promptOf(parsed([...input, UNKNOWN, TRIGGER]))).input).toEqual([...input, UNKNOWN, TRIGGER]);
});

test("a compaction trigger is left out once anything follows it", () => {
  const prompt = promptOf(parsed([said("user", "Go."), TRIGGER, said("user", "On.")]));
  for (const _ of [1, 2]) expect(sent({ ...prompt, messages: prompt.messages.slice(0, 2) }).input[1]).toEqual(TRIGGER);
  expect(sent(prompt).input).toEqual([said("user", "Go."), said("user", "On.")]);
});

test("another dialect is shown an agent's words, and no setting", () => {
  expect(blocks(sent(promptOf(parsed([TOOLS, LETTER])), "gemini"))).toEqual([{ text: "Done." }]);
});

test.each([
  [
    { type: "tool_search_call", id: "ts_1", call_id: null, execution: "server", arguments: {} },
    { type: "tool_search_output", id: "tso_1", call_id: null, execution: "server", tools: [] },
  ],
  [
    { type: "program", id: "cm_1", call_id: "p1", code: "1" },
    { type: "program_output", id: "cmo_1", call_id: "p1", result: "1" },
  ],
  [
    { type: "shell_call", id: "sh_1", call_id: "s1", environment: { type: "container_reference" } },
    { type: "shell_call_output", id: "sho_1", call_id: "s1", output: [] },
  ],
])("a hosted tool parses alike in an answer and in its echo: %j", (...items) => {
  const output = [...items, said("assistant", "Found.")];
  expect(parsed(output).messages).toEqual([{ role: "assistant", content: parseResponse(DIALECT, { output }).content }]);
});
