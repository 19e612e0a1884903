import { DIALECTS } from "@runledger/events";
import { capabilities, capabilitiesOf, render, wireToolName } from "@runledger/formats";
import { describe, expect, test } from "vitest";
import {
  assistant,
  blocks,
  call,
  media,
  native,
  opaque,
  rendered,
  result,
  signed,
  system,
  text,
  user,
} from "./support.ts";

const types = (body) => blocks(body).map((block) => block.type);
const roles = (body) => body.messages.map((message) => message.role);
const images = (body) => types(body).filter((type) => type?.startsWith("image")).length;
const said = (body) =>
  blocks(body)
    .map((block) => block.text ?? block.content)
    .filter((each) => typeof each === "string");
const calls = (body) => blocks(body).filter((block) => block.type === "tool_use");
const declarations = (body) => body.tools.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool);
const START = "[The conversation starts here.]";

describe.each(DIALECTS)("%s", (dialect) => {
  const other = dialect === "gemini" ? "anthropic" : "gemini";

  test.each([
    ["an empty history gets a user turn", [], [START]],
    ["a history that the model opens gets a user turn first", [assistant(["a"]), user("b")], [START, "a", "b"]],
    ["a history that the model ends gets a user turn last", [user("a"), assistant(["b"])], ["a", "b", "Continue."]],
    [
      "the added turn stays between two answers",
      [user("a"), assistant(["b"]), assistant(["c"]), user("d")],
      ["a", "b", "Continue.", "c", "d"],
    ],
    ["blank text is left out", [user("a", " "), assistant(["\n", ""]), user("\u001f"), user("b")], ["a", "b"]],
    ["an answer of reasoning alone is left out", [user("a"), assistant([signed("hm")]), user("b")], ["a", "b"]],
    ["NUL and half a pair become visible, and a whole pair stays", [user("\0\ud83d 😀")], ["\\u0000\\ud83d 😀"]],
    [
      "another dialect's block shows its text or nothing",
      [user("a", opaque({ type: "x" }, { dialect: other, text: "b" }), opaque({ type: "y" }, { dialect: other }))],
      ["a", "b"],
    ],
    [
      "a block that cannot be sent untouched shows its text",
      [user(opaque({ type: "x", key: "\ud800" }, { dialect, text: "b" }))],
      ["b"],
    ],
  ])("%s", (_, messages, expected) => {
    expect(said(rendered(dialect, messages))).toEqual(expected);
  });

  test.each([
    ["ok", "no output"],
    ["error", "failed"],
    ["not-run", "not run"],
    ["unknown", "unknown"],
  ])("an empty result with outcome %s says so in words", (outcome, words) => {
    const body = rendered(dialect, [user("a"), assistant([call()], { results: [{ ...result(" "), outcome }] })]);
    expect(said(body).at(-1)).toContain(words);
  });

  test.each([
    ["cut-off arguments are shown whole", { arguments: '{"path":"a' }, { invalid_arguments: '{"path":"a' }],
    ["arguments that are no object are wrapped", { arguments: "[1]" }, { invalid_arguments: "[1]" }],
    ["blank arguments are an empty object", { arguments: " " }, {}],
    ["freeform input is wrapped even when it is JSON", { arguments: "{}", freeform: true }, { input: "{}" }],
    ["escapes in arguments hide no bad character", { arguments: '{"\\ud800":"\\u0000"}' }, { "\\ud800": "\\u0000" }],
    ["a __proto__ argument stays data", { arguments: '{"__proto__":{"a":1}}' }, JSON.parse('{"__proto__":{"a":1}}')],
  ])("%s", (_, fields, expected) => {
    const [{ input }] = calls(rendered(dialect, [user("a"), assistant([call(fields)])]));
    expect(JSON.stringify(input)).toBe(JSON.stringify(expected));
  });

  test("arguments nested too deep to copy are shown as text", () => {
    const deep = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
    expect(calls(rendered(dialect, [assistant([call({ arguments: deep })])]))[0].input).toEqual({
      invalid_arguments: deep,
    });
  });

  test("the first call keeps its id, and absent, illegal and reused ids are mapped", () => {
    const ids = ["x", "x", "x_1", undefined, "", "a|b"];
    const body = rendered(dialect, [
      user("a"),
      assistant(ids.map((id) => call({ id }))),
      assistant([call({ id: "x" })]),
    ]);
    // Gemini pairs calls without ids by position.
    const blank = dialect === "gemini" ? [undefined, "call_1"] : ["call_1", "call_2"];
    expect(calls(body).map(({ id }) => id)).toEqual(["x", "x_1", "x_1_1", ...blank, "a_b_1", "x_2"]);
  });

  test("long and punctuated ids are mapped the same way each time, in a call and in its result", () => {
    const ids = [`${"x".repeat(500)}a`, `${"x".repeat(500)}b`, "functions.read:0", "call_1|fc_1", "é 😀"];
    const history = () => [user("a"), assistant(ids.map((id) => call({ id })))];
    const body = rendered(dialect, history());
    const sent = calls(body).map(({ id }) => id);
    const answered = blocks(body).flatMap((block) => block.tool_use_id ?? []);
    const inChat = (body.messages ?? []).flatMap((message) => message.tool_call_id ?? []);
    expect([new Set(sent).size, [...answered, ...inChat]]).toEqual([ids.length, sent]);
    expect(rendered(dialect, history())).toEqual(body);
  });

  test("illegal tool names stay distinct, and calls use the declared name", () => {
    const names = ["fs.read", "fs/read", "7zip", "n".repeat(200)];
    const tools = [...names, "fs.read"].map((name) => ({ name }));
    const body = rendered(dialect, { tools, messages: [assistant(names.map((name) => call({ name })))] });
    const expected = names.map((name) => wireToolName(name, capabilitiesOf(dialect)));
    expect(declarations(body).map(({ name }) => name)).toEqual(expected);
    expect(calls(body).map(({ name }) => name)).toEqual(expected);
  });

  test("tool definitions are cleaned, and another dialect's are left out", () => {
    const tools = [
      { name: "a", description: "\0", parameters: { title: "\udc00" } },
      { type: "opaque", dialect: other, data: { googleSearch: {} } },
    ];
    const declared = declarations(rendered(dialect, { tools }));
    expect(
      declared.map((tool) => [
        tool.description,
        tool.parameters ?? tool.input_schema ?? tool.inputSchema ?? tool.parametersJsonSchema,
      ]),
    ).toEqual([["\\u0000", { title: "\\udc00", type: "object" }]]);
  });

  test.each([
    ["of a type that the model does not take", [user(media({ mediaType: "image/tiff" }))], "this type"],
    ["that is empty", [user(media({ bytes: 0 }))], "empty"],
    ["behind a local link", [user({ type: "url", url: "file:///a.png" })], "fetched"],
    ["in an instruction", [system(media())], "this place"],
  ])("media %s is described and never loaded", (_, messages, words) => {
    const body = rendered(dialect, messages, { media: () => expect.unreachable() });
    expect(said(body).join()).toContain(words);
  });

  test("images past the limit are described", () => {
    const limits = { ...capabilitiesOf(dialect), maxImages: 2 };
    expect(images(rendered(dialect, [user(media(), media(), media())], { capabilities: limits }))).toBe(2);
  });

  test("media in an answer is sent where the API takes it, and described elsewhere", () => {
    const body = rendered(dialect, [user("a"), assistant([media()])]);
    expect(JSON.stringify(body)).toContain(["gemini", "ai-sdk"].includes(dialect) ? "AAEC" : "this place");
  });

  test("omitted media is reported, and its description says where to read it", () => {
    const tiff = media({ mediaType: "image/tiff" });
    const results = [{ ...result(tiff), ref: "ledger://archive/b" }];
    const messages = [{ ...user(media(), tiff), ref: "ledger://archive/a" }, assistant([call()], { results })];
    expect(said(rendered(dialect, messages)).join("\n")).toMatch(
      /read at ledger:..archive.a\n.*read at ledger:..archive.b$/,
    );
    const omitted = [];
    rendered(dialect, messages, { onOmitted: (each) => omitted.push(each) });
    expect(omitted).toEqual(
      ["a", "b"].map((end) => ({ ref: `ledger://archive/${end}`, reason: "the model does not take this type" })),
    );
  });

  test("an image in a result reaches the model", () => {
    const body = rendered(dialect, [assistant([call()], { results: [result("shot", media())] })]);
    expect(JSON.stringify(body)).toMatch(/shot.*AAEC/);
  });

  test("a field that is over its limit once it is escaped is replaced by words", () => {
    const limits = { ...capabilitiesOf(dialect), maxArgumentLength: 300, maxTextLength: 300 };
    const fits = JSON.stringify({ a: " ".repeat(292) });
    const content = [call({ arguments: fits }), call({ arguments: '"'.repeat(200) })];
    const body = rendered(dialect, [user("\0".repeat(100)), assistant(content)], { capabilities: limits });
    expect(said(body)[0]).toMatch(/^\[A text of 600 characters is not shown/);
    expect(calls(body).map(({ input }) => input)).toEqual([
      JSON.parse(fits),
      { omitted_arguments: expect.stringContaining("200 characters") },
    ]);
  });

  test("a call that was cut off keeps its text, and is answered as not run", () => {
    const results = [{ outcome: "not-run", content: [] }];
    const body = rendered(dialect, [user("a"), assistant([call({ arguments: '{"file":"ab' })], { results })]);
    expect(calls(body)[0].input).toEqual({ invalid_arguments: '{"file":"ab' });
    expect(said(body).at(-1)).toBe("[The tool was not run.]");
  });

  test("binary output and a lone surrogate in a result become visible, and a line separator stays", () => {
    const body = rendered(dialect, [assistant([call()], { results: [result("h\0i\0\u2028\udc00")] })]);
    expect(said(body).at(-1)).toBe("h\\u0000i\\u0000\u2028\\udc00");
  });

  test("the body holds the parameters, the model where the API has a field for it, and nothing invented", () => {
    const params = { temperature: 0, metadata: { a: "b" } };
    const history = { gemini: "contents", "openai-responses": "input" }[dialect] ?? "messages";
    const { [history]: _, ...rest } = rendered(dialect, [user("a")], { params: { ...params, model: "m" }, model: "m" });
    expect(rest).toEqual(["gemini", "ai-sdk"].includes(dialect) ? params : { ...params, model: "m" });
    expect(rest.metadata).not.toBe(params.metadata);
    expect(Object.keys(rendered(dialect, [user("a")]))).toEqual([history]);
  });

  test("capabilities survive being recorded", () => {
    for (const model of ["", "claude-opus-4-5", "gpt-5", "o3", "gemini-3-pro", "mistral-large", "deepseek-reasoner"]) {
      const resolved = capabilitiesOf(dialect, model);
      expect(capabilities.parse(JSON.parse(JSON.stringify(resolved)))).toStrictEqual(resolved);
    }
  });
});

describe("anthropic", () => {
  const answer = (content, fields, target) =>
    rendered("anthropic", [user("a"), assistant(content, fields)], target).messages[1].content;
  const origin = { model: "claude-opus-4-5-20251101" };

  test.each([
    ["signed thinking with empty text is kept", signed(""), {}, undefined, true],
    ["unsigned thinking is left out", { type: "reasoning", text: "hm" }, {}, undefined, false],
    ["thinking that would need a repair is left out", signed("\ud800"), {}, undefined, false],
    [
      "another dialect's reasoning is left out",
      { ...signed("hm"), ...native("gemini", { signature: "s" }) },
      {},
      undefined,
      false,
    ],
    ["another model's thinking is left out", signed("hm"), { origin }, "claude-sonnet-4-5", false],
    ["an alias reads its snapshot's thinking", signed("hm"), { origin }, "claude-opus-4-5", true],
    ["bound thinking is left out after an edit", signed("hm"), { prefixChanged: true }, "claude-opus-5-5", false],
    ["unbound thinking survives an edit", signed("hm"), { prefixChanged: true }, "claude-opus-5", true],
  ])("%s", (_, part, fields, model, kept) => {
    const thinking = kept ? [{ type: "thinking", thinking: part.text, signature: "sig" }] : [];
    expect(answer([part, "b"], fields, { model })).toEqual([...thinking, text("b")]);
  });

  const use = opaque({ type: "server_tool_use", id: "s1", name: "code_execution", input: {} }, { text: "ran" });
  const outcome = opaque({ type: "code_execution_tool_result", tool_use_id: "s1", content: [] }, { text: "got" });
  const spawned = call(native("anthropic", { caller: { type: "code_execution_20250825", tool_id: "s1" } }));

  test.each([
    ["a provider-run result without its call becomes text", [outcome], {}, [text("got")]],
    ["a provider-run call that never ends becomes text", [use], {}, [text("ran")]],
    ["another model's provider-run tool becomes text", [use, outcome], { origin }, [text("ran"), text("got")]],
    [
      "a repeated provider-run id becomes text",
      [use, outcome, use, outcome],
      {},
      [use.data, outcome.data, text("ran"), text("got")],
    ],
    [
      "a call whose caller is gone stands alone",
      [spawned],
      {},
      [{ type: "tool_use", id: "c1", name: "run", input: {} }],
    ],
  ])("%s", (_, content, fields, expected) => {
    expect(answer(content, fields, { model: "m" })).toEqual(expected);
  });

  test("a provider-run call stays open across the call that it spawned", () => {
    const body = rendered("anthropic", [user("a"), assistant([use, spawned]), assistant([outcome]), user("b")]);
    expect(types(body)).toEqual([
      "text",
      "server_tool_use",
      "tool_use",
      "tool_result",
      "code_execution_tool_result",
      "text",
    ]);
    expect(blocks(body)[2].caller.tool_id).toBe("s1");
  });

  test("a mid-history instruction joins the user's turn, after the results", () => {
    const body = rendered("anthropic", [user("a"), assistant([call()]), system("be brief")]);
    expect(said(body)).toEqual(["a", "done", "<system>\nbe brief\n</system>"]);
  });

  const small = (count) => Array.from({ length: count }, () => media());
  test.each([
    ["a tall image is described", [media({ width: 10, height: 12_000 })], 0],
    ["a heavy image is described", [media({ bytes: 4_000_000 })], 0],
    ["one large image holds the request to twenty", [media({ width: 2500 }), ...small(25)], 20],
    ["a large image after twenty small ones is described", [...small(20), media({ width: 2500 }), media()], 21],
  ])("%s", (_, content, count) => {
    expect(images(rendered("anthropic", [user(...content)]))).toBe(count);
  });

  test("of too many cache markers, the system prompt's and the newest stay", () => {
    const marked = (value) => ({ ...text(value), ...native("anthropic", { cache_control: { type: "ephemeral" } }) });
    const prompt = { system: [marked("s")], messages: [..."abcde"].map((each) => user(marked(each))) };
    const body = rendered("anthropic", prompt, { params: { cache_control: { type: "ephemeral" } } });
    const kept = [...body.system, ...blocks(body)].filter((block) => block.cache_control);
    expect(kept.map((block) => block.text)).toEqual(["s", "d", "e"]);
  });
});

describe("openai-chat", () => {
  test("images in results follow the whole batch in a user message", () => {
    const results = [result("shot", media()), result("b")];
    const body = rendered("openai-chat", [user("a"), assistant([call(), call({ id: "c2" })], { results })]);
    expect(roles(body)).toEqual(["user", "assistant", "tool", "tool", "user"]);
    expect(body.messages[4].content).toEqual([
      text(expect.stringContaining("c1")),
      { type: "image_url", image_url: { url: "data:image/png;base64,AAEC" } },
    ]);
  });

  test("a failed result says that it failed", () => {
    const results = [{ ...result("no such file"), outcome: "error" }];
    expect(said(rendered("openai-chat", [assistant([call()], { results })])).at(-1)).toBe(
      "[The tool failed.]\nno such file",
    );
  });

  test.each(["openai-chat", "ai-sdk"])("Mistral gets ids of nine letters and digits through %s", (dialect) => {
    const ids = ["abcDEF123", "abcDEF123", "toolu_01|x", undefined];
    const body = rendered(dialect, [assistant(ids.map((id) => call({ id })))], { model: "mistral-large-latest" });
    expect(
      calls(body)
        .map(({ id }) => id)
        .join(),
    ).toMatch(/^abcDEF123(,[A-Za-z0-9]{9}){3}$/);
  });

  test("ids that differ only past the limit stay distinct", () => {
    const body = rendered("openai-chat", [assistant(["a", "b"].map((end) => call({ id: "x".repeat(60) + end })))]);
    expect(new Set(calls(body).map(({ id }) => id)).size).toBe(2);
  });

  test("plain reasoning goes back only to the model that wrote it", () => {
    const part = { type: "reasoning", text: "hm", ...native("openai-chat", { field: "reasoning_content" }) };
    const messages = [user("a"), assistant([part, call()], { origin: { model: "deepseek-chat" } })];
    const sent = (model) => rendered("openai-chat", messages, { params: { model } }).messages[1].reasoning_content;
    expect([sent("deepseek-chat"), sent("other")]).toEqual(["hm", undefined]);
  });
});

test("an unknown dialect is refused by name", () => {
  expect(() => render("cohere", {}, {})).toThrow(/Cannot render the dialect "cohere"/);
});
