import { DIALECTS } from "@runledger/events";
import { expect, test } from "vitest";
import { capabilitiesOf, render } from "../../src/index.ts";

const say = (text) => [{ type: "text", text }];
const prompt = {
  system: [],
  tools: [],
  messages: [
    { role: "user", content: [...say("Go."), { type: "url", url: "nowhere.png", mediaType: "image/png" }] },
    { role: "assistant", content: say("One."), results: [] },
    {
      role: "assistant",
      content: [{ type: "call", id: "a", name: "ls", arguments: "{}" }],
      results: [{ outcome: "ok", content: [] }],
    },
  ],
};

test.each(DIALECTS)("a fragment as recorded has none of the words that repair a request, in %s", (dialect) => {
  const omitted = [];
  const target = { capabilities: capabilitiesOf(dialect), params: {}, onOmitted: (each) => omitted.push(each) };
  const rendered = (fragment) => JSON.stringify(render(dialect, prompt, { ...target, fragment }));
  for (const words of ["Continue.", "no output", "is not shown"]) {
    expect(rendered({})).toContain(words);
    expect(rendered({ asRecorded: true })).not.toContain(words);
  }
  expect(omitted).toHaveLength(6);
});
