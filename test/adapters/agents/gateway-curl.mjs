// A client that knows nothing of runledger: curl, sending only what is new. The gateway runs in this process, so
// that killing the agent kills it too.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { definition, fetchPage, streaming, TASK, url } from "./job.mjs";

async function startGateway() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const flags = ["--no-auth", "--upstream", url, "--port", `${port}`, "--history", "new", "--window", "20000"];
  process.argv = ["node", "runledger", "serve", ...flags, "--store", process.env.STORE];
  return { base: `http://127.0.0.1:${port}`, served: import("../../../dist/cli.js") };
}

const { base, served } = process.env.RUNLEDGER_REPLAY_URL
  ? { base: process.env.RUNLEDGER_REPLAY_URL }
  : await startGateway();

async function ask(messages) {
  const flags = [
    "-sSN",
    "--fail-with-body",
    "--noproxy",
    "*",
    "--retry-connrefused",
    "--retry",
    "20",
    "--retry-delay",
    "1",
  ];
  const target = `${base}/s/long-run/v1/chat/completions`;
  const curl = promisify(execFile)("curl", [...flags, "-H", "authorization: Bearer test", "--json", "@-", target]);
  curl.child.stdin.end(
    JSON.stringify({
      model: "gpt-5.2",
      stream: streaming,
      messages,
      tools: [{ type: "function", function: definition }],
    }),
  );
  const { stdout } = await curl;
  if (!streaming) return JSON.parse(stdout).choices[0].message;
  const message = { content: "", tool_calls: [] };
  for (const [, data] of stdout.matchAll(/^data: (\{.*)$/gm)) {
    const { content, tool_calls: calls = [] } = JSON.parse(data).choices[0]?.delta ?? {};
    message.content += content ?? "";
    for (const { index, id, function: part } of calls) {
      message.tool_calls[index] ??= { id, function: { arguments: "" } };
      message.tool_calls[index].function.arguments += part.arguments ?? "";
    }
  }
  return message;
}

let message = await ask([{ role: "user", content: TASK }]);
while (message.tool_calls?.length > 0) {
  const run = ({ id, function: call }) => ({
    role: "tool",
    tool_call_id: id,
    content: fetchPage(JSON.parse(call.arguments)),
  });
  message = await ask(message.tool_calls.map(run));
}
console.log(message.content);
if (served) process.kill(process.pid, "SIGTERM");
await served;
