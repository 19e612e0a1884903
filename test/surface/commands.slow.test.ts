// The flags and routes that a release promises. A snapshot may gain lines; one that loses a line may break a user's script.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { testServer } from "../server/support.ts";
import { CLI } from "../support/cli.ts";

const helpOf = async (...command) => (await promisify(execFile)(process.execPath, [CLI, ...command, "--help"])).stdout;

test("--help is as its snapshot says, for every command", async () => {
  const main = await helpOf();
  const listed = main.slice(main.indexOf("\nCommands:"), main.indexOf("\nExample:"));
  const commands = [...listed.matchAll(/^ {2}(?!help\b)([a-z]+)/gm)].map(([, name]) => name);
  expect(commands).toContain("import");
  const pages = [main];
  // Each command repeats the global options, which the main page has.
  for (const command of commands) pages.push((await helpOf(command)).replace(/\nGlobal Options:\n(?: .*\n)+/, ""));
  await expect(pages.join("\n----\n\n")).toMatchFileSnapshot("snapshots/help.txt");
});

test("the HTTP routes, with their inputs and statuses, are as their snapshot says", async () => {
  const { api } = await testServer();
  const { paths, components } = await api.ok("/openapi.json");
  const fieldsOf = (content) => {
    const given = content?.["application/json"]?.schema ?? {};
    const { properties = {}, required = [] } = given.$ref ? components.schemas[given.$ref.split("/").at(-1)] : given;
    return Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  };
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters = [], requestBody, responses }]) => {
      const lines = {
        ...Object.fromEntries(
          ["query", "header"].map((place) => [
            place,
            parameters.filter((each) => each.in === place).map(({ name, required }) => (required ? name : `${name}?`)),
          ]),
        ),
        body: fieldsOf(requestBody?.content),
        reply: fieldsOf(responses[200]?.content),
        statuses: Object.keys(responses),
      };
      const shown = Object.entries(lines).filter(([, names]) => names.length > 0);
      return [
        `${method.toUpperCase()} ${path}`,
        ...shown.map(([title, names]) => `  ${title}: ${names.join(" ")}`),
      ].join("\n");
    }),
  );
  await expect(`${routes.join("\n")}\n`).toMatchFileSnapshot("snapshots/routes.txt");
});
