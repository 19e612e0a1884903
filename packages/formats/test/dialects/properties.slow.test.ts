import { DIALECTS } from "@runledger/events";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { prompts } from "./prompts.ts";
import { historyOf, rendered, user } from "./support.ts";

const RUNS = { seed: 7, numRuns: 600 };

/** What the provider's cache sees, one entry to a block. */
function sequence(body, dialect) {
  const { system = body.instructions ?? body.systemInstruction, tools } = body;
  const messages = historyOf(body);
  const blocks =
    dialect === "anthropic" ? messages.flatMap(({ role, content }) => content.map((block) => [role, block])) : messages;
  return [system, tools, ...blocks].map((each) =>
    JSON.stringify(each, (key, value) => (key === "cache_control" ? undefined : value)),
  );
}

function objectsIn(value, found = new Set()) {
  if (typeof value !== "object" || value === null) return found;
  for (const child of Object.values(value)) objectsIn(child, found);
  return found.add(value);
}

describe.each(DIALECTS)("%s", (dialect) => {
  const target = { model: "m" };

  test("any prompt renders validly and the same each time, sharing no object with the body", () => {
    const property = fc.property(prompts, (prompt) => {
      const own = objectsIn(prompt);
      for (const each of own) Object.freeze(each);
      const body = rendered(dialect, prompt, target);
      expect([...objectsIn(body)].filter((each) => own.has(each))).toEqual([]);
      expect(JSON.stringify(rendered(dialect, JSON.parse(JSON.stringify(prompt)), target))).toBe(JSON.stringify(body));
    });
    fc.assert(property, RUNS);
  });

  test("appending changes nothing but an added last turn, and an answer does not change even that", () => {
    const property = fc.property(prompts, (prompt) => {
      const view = (messages) => sequence(rendered(dialect, { ...prompt, messages }, target), dialect);
      let before = view([]);
      prompt.messages.forEach((next, index) => {
        const after = view(prompt.messages.slice(0, index + 1));
        const givesWay = next.role !== "assistant" && /Continue\.|starts here/.test(before.at(-1));
        const stable = givesWay ? before.slice(0, -1) : before;
        expect(after.slice(0, stable.length)).toEqual(stable);
        before = after;
      });
    });
    fc.assert(property, RUNS);
  });

  test("no turn is added after the user's own", () => {
    const property = fc.property(prompts, (prompt) => {
      const body = rendered(dialect, { ...prompt, messages: [...prompt.messages, user("last")] }, target);
      expect(sequence(body, dialect).at(-1)).toContain('"last"');
    });
    fc.assert(property, { ...RUNS, numRuns: 50 });
  });
});

test("Anthropic's turns alternate, user first, with any system turns in places that the API allows", () => {
  const property = fc.property(prompts, fc.constantFrom("m", "claude-opus-5"), (prompt, model) => {
    const roles = rendered("anthropic", prompt, { model }).messages.map(({ role }) => role[0]);
    expect(roles.join("")).toMatch(/^(us*a)*us*$/);
  });
  fc.assert(property, RUNS);
});
