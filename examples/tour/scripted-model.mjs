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

/** A `send` that refuses a request over `window` tokens in OpenAI's words, and answers a summary request in one line. */
export function scriptedModel(window) {
  const steps = plan();
  let calls = 0;
  return async (request, { purpose }) => {
    const tokens = Math.ceil(JSON.stringify(request).length / 4);
    if (tokens > window) {
      const message = `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`;
      return Response.json({ error: { message, code: "context_length_exceeded" } }, { status: 400 });
    }
    if (purpose === "summary") {
      const content = `(Scripted summary.) ${calls} calls so far have listed and read source files.`;
      return { choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] };
    }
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
