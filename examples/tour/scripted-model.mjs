// A stand-in for a model, with no intelligence and no network. It takes Chat Completions requests, and follows a
// fixed plan using only what is in them.

function* plan() {
  let request = yield { name: "read_file", input: { path: "pnpm-lock.yaml" } };
  let files = 0;
  for (const folder of ["events", "ledger", "projections", "context"]) {
    request = yield { name: "list_files", input: { path: `packages/${folder}/src` } };
    for (const path of request.messages.at(-1).content.split("\n")) {
      request = yield { name: "read_file", input: { path } };
      files++;
    }
  }
  // The first files left the context long ago, but they can still be found and read.
  request = yield { name: "Read", input: { ref: "ledger://search?q=lockfileVersion" } };
  const [ref] = /ledger:\/\/archive\/\w+/.exec(request.messages.at(-1).content);
  request = yield { name: "Read", input: { ref } };
  return `I read ${files} source files. The lockfile starts with: ${request.messages.at(-1).content.split("\n")[0]}`;
}

export function scriptedModel() {
  const steps = plan();
  let calls = 0;
  return async (request) => {
    const { done, value } = steps.next(request);
    const call = {
      id: `call_${++calls}`,
      type: "function",
      function: { name: value.name, arguments: JSON.stringify(value.input) },
    };
    const message = done
      ? { role: "assistant", content: value }
      : { role: "assistant", content: null, tool_calls: [call] };
    return { model: "scripted", choices: [{ message, finish_reason: done ? "stop" : "tool_calls" }] };
  };
}
