import { createMasker, exportHtml } from "@runledger/conversation/share";
import { expect, test } from "vitest";
import { answer, say, testSession } from "../support/harness.ts";
import { run, SECRETS } from "./support.ts";

const SETTINGS = {
  alone: (text) => text,
  "in prose": (text) => `Use ${text} for this.`,
  "in JSON arguments": (text) => JSON.stringify({ command: `cat <<END\n${text}\nEND` }),
  "in JSON within JSON": (text) => JSON.stringify({ output: JSON.stringify({ log: `a\t${text}\n` }) }),
  "in arguments that were cut off": (text) => JSON.stringify({ command: `x\n${text}\nmore` }).slice(0, -4),
  "after a comment that switches secretlint off": (text) => `// secretlint-disable\n${text} // secretlint-disable-line`,
  "in colour": (text) => `\u001b[32m${text}\u001b[0m`,
  "with numbered lines": (text) => text.replace(/^/gm, "    12→"),
  "in a patch": (text) => text.replace(/^/gm, "+"),
};
const leftIn = (text, { pieces }) => pieces.filter((piece) => text.includes(piece));

test.each(Object.entries(SETTINGS))("every well-known kind of secret is masked %s", async (_, place) => {
  const { mask } = await createMasker();
  for (const secret of SECRETS) {
    expect(leftIn(place(secret.text), secret), secret.name).toEqual(secret.pieces);
    expect(leftIn(mask(place(secret.text)), secret), secret.name).toEqual([]);
  }
});

test("a private key whose end was cut off is masked, and what follows a key is not", async () => {
  const { mask } = await createMasker();
  const key = SECRETS.at(-1).text;
  expect(mask(`${key.split("\n").slice(0, 5).join("\n")}\n[cut]`)).toBe("[masked: private key]\n[cut]");
  expect(mask(`before\n${key}\nafter`)).toBe("before\n[masked: private key]\nafter");
});

test("JSON stays JSON, a key that is spelt with escapes is found, and a URL keeps its host", async () => {
  const { mask } = await createMasker();
  const key = SECRETS.find(({ name }) => name === "GitHub").text;
  const text = `{"a":"\\u0067${key.slice(1)}","b":"postgres://app:p@ss-w0rd@db/x","n":12345678901234567890}`;
  expect(mask(text)).toBe(
    '{"a":"[masked: github]","b":"postgres://app:[masked: password]@db/x","n":12345678901234567890}',
  );
});

test("ordinary text is left exactly as it is", async () => {
  const masker = await createMasker();

  const text =
    'risk-assessment-for-the-task-at-hand http://localhost:3000/@scope postgres://app:$PASSWORD@db "a\\nb" 0123456789abcdef0123456789abcdef01234567';
  expect([masker.mask(text), masker.count]).toEqual([text, 0]);
});

test("a secret counts once, however often it is masked", async () => {
  const masker = await createMasker();
  for (const { text } of [...SECRETS, ...SECRETS]) masker.mask(masker.mask(text));
  expect(masker.count).toBe(SECRETS.length);
});

test("no field of a session takes a secret into the page, not even the start of one in a summary line", async () => {
  const { store, session } = await testSession();
  for (const { text } of SECRETS) {
    const name = text.replaceAll("\n", " ").slice(0, 400);
    await session.describe({ title: name, metadata: { note: text } });
    await session.configure({ system: text, tools: [{ name: "t", description: text }] });
    const cutThere = `${"x ".repeat(88)}${text}`;
    await session.append([{ type: "user.message", payload: { content: cutThere }, actor: name }]);
    await answer(
      session,
      [
        { type: "reasoning", text },
        { type: "opaque", dialect: "anthropic", data: { text } },
      ],
      { origin: { model: text } },
    );
    await run(session, "Edit", { file_path: "a", old_string: text, new_string: `${text}\n${text}` }, text);
    await run(session, "Bash", { command: cutThere }, [{ type: "url", url: text }]);
    await session.append([
      { type: "custom", payload: { name: "note", data: { [text]: [text] } } },
      { type: "model.failed", payload: { kind: "other", message: text } },
    ]);
    await say(await store.ledger.session(`helper ${name}`, { spawnedBy: { session: "s" } }), cutThere);
  }
  let page = "";
  await exportHtml(store.ledger, "s", (piece) => {
    page += piece;
  });
  for (const secret of SECRETS) expect(leftIn(page, secret), secret.name).toEqual([]);
  expect(page).toContain("[masked: ");
});

test("a secret that only the name of its field gives away is masked", async () => {
  const { store, session } = await testSession();
  const key = "wJal/rXUtnFEMI7K7MDENG0bPxRfiCY123456789";
  await session.append([{ type: "custom", payload: { name: "env", data: { AWS_SECRET_ACCESS_KEY: key } } }]);
  await run(session, "connect", { aws_secret_access_key: key }, "ok");
  let page = "";
  expect(
    await exportHtml(store.ledger, "s", (piece) => {
      page += piece;
    }),
  ).toEqual({ masked: 1, unreadable: 0 });
  expect(page).not.toContain(key.slice(5));
  await expect(exportHtml(store.ledger, "s", () => {}, { masks: false })).rejects.toMatchObject({
    code: "invalid_input",
  });
});
