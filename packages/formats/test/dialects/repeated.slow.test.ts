import { DIALECTS, sha256 } from "@runledger/events";
import { bodyDigest, bodyText, capabilitiesOf, render } from "@runledger/formats";
import fc from "fast-check";
import { expect, test } from "vitest";
import { message, prompts, replies } from "./prompts.ts";
import { assistant, call, media, native, opaque, targetOf, text, user } from "./support.ts";

const { array, constant, constantFrom, nat, oneof, record } = fc;

const marked = { ...text("marked"), ...native("anthropic", { cache_control: { type: "ephemeral" } }) };
/** Messages whose rendering depends on their neighbours, which chance alone seldom puts together. */
const linked = constantFrom(
  user(marked),
  user("long ".repeat(300)),
  user(media({ width: 3000 })),
  assistant([call()]),
  assistant([opaque({ type: "compaction", content: "so far" }), "then"]),
  assistant([opaque({ type: "server_tool_use", id: "s1" }), call()]),
  assistant([opaque({ type: "web_search_tool_result", tool_use_id: "s1" })]),
  assistant([opaque({ type: "shell_call", call_id: "s1" }, { dialect: "openai-responses" })]),
  assistant([
    call(),
    opaque({ type: "tool-approval-request", toolCallId: "c1", approvalId: "p" }, { dialect: "ai-sdk" }),
  ]),
  assistant([{ type: "reasoning", text: "", ...native("openai-responses", { type: "reasoning", id: "rs_1" }) }, "so"], {
    origin: { model: "m" },
  }),
);
const anyMessage = oneof(
  message,
  replies,
  linked.map((each) => ({ ...each })),
  linked,
);
const change = oneof(
  {
    weight: 4,
    arbitrary: record({ at: constant(Infinity), remove: constant(0), add: array(anyMessage, { maxLength: 3 }) }),
  },
  record({ at: nat(8), remove: nat(2), add: array(anyMessage, { maxLength: 1 }) }),
  constantFrom(
    { model: "m" },
    { model: "other" },
    { model: undefined, params: { model: "other" } },
    { params: {} },
    { params: { store: false, max_tokens: 7 } },
    { params: { cache_control: { type: "ephemeral" } } },
    { limits: {} },
    { limits: { maxImages: 1, maxTextLength: 256, maxToolNameLength: 16 } },
    { limits: { exactCallIdLength: 9, reasoning: "none", maxCacheMarkers: 1 } },
    { state: undefined },
    { state: [{ type: "compaction", id: "rs_1", content: "so far" }] },
    { system: [] },
  ),
  record({ dialect: constantFrom(...DIALECTS) }),
);

function spoil(value) {
  if (typeof value !== "object" || value === null) return;
  for (const key of Object.keys(value)) {
    spoil(value[key]);
    value[key] = "spoiled";
  }
  if (Array.isArray(value)) value.push("spoiled");
  else value.cache_control = "spoiled";
}

test.each(DIALECTS)(
  "%s: a render and its bytes do not depend on earlier renders, or on changes to their bodies",
  (first) => {
    const property = fc.property(prompts, array(change, { minLength: 8, maxLength: 12 }), (start, changes) => {
      let now = { ...start, dialect: first, model: "m", params: {}, limits: {} };
      for (const each of [{}, ...changes]) {
        now =
          "add" in each
            ? { ...now, messages: now.messages.toSpliced(each.at, each.remove, ...each.add) }
            : { ...now, ...each };
        const { dialect, model, params, limits, ...prompt } = now;
        const target = targetOf(dialect, { model, params, capabilities: { ...capabilitiesOf(dialect), ...limits } });
        const cold = JSON.stringify(render(dialect, JSON.parse(JSON.stringify(prompt)), target));
        const warm = render(dialect, prompt, target);
        expect(JSON.stringify(warm)).toBe(cold);
        expect(bodyText(warm)).toBe(cold);
        expect(bodyDigest(warm)).toEqual({ bytes: Buffer.byteLength(cold), hash: sha256(cold) });
        spoil(warm);
      }
    });
    fc.assert(property, { seed: 11, numRuns: 80 });
  },
);

test.each(DIALECTS)("%s: the bytes of media are asked for at each render", (dialect) => {
  const prompt = { system: [], tools: [], messages: [user(media()), assistant([call()]), user("hello")] };
  const withBytes = (byte) =>
    JSON.stringify(render(dialect, prompt, targetOf(dialect, { media: () => Buffer.of(byte) })));
  withBytes(1);
  expect(withBytes(0)).toContain("AA==");
  expect(withBytes(255)).toContain("/w==");
});

test("an item id that new compaction state has taken is given up by a message that was rendered before", () => {
  const reasoning = { type: "reasoning", text: "", ...native("openai-responses", { type: "reasoning", id: "rs_1" }) };
  const prompt = {
    system: [],
    tools: [],
    messages: [
      user("go"),
      assistant([reasoning, { type: "text", text: "so", ...native("openai-responses", { message: { id: "msg_1" } }) }]),
    ],
  };
  const types = (state) =>
    render("openai-responses", { ...prompt, state }, targetOf("openai-responses")).input.map(({ type }) => type);
  for (const _ of [1, 2]) expect(types([])).toEqual(["message", "reasoning", "message", "message"]);
  expect(types([{ type: "compaction", id: "rs_1" }])).toEqual(["compaction", "message", "message", "message"]);
});
