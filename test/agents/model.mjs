// The scripted model. A prompt names a task, and each request that ends in that prompt gets the task's next reply.

/** What the agents say when they want a summary, and still declare their tools. */
const ASKS_FOR_SUMMARY = /create a detailed summary of the conversation|"type":"compaction_trigger"/;

export const prompt = (task) => `Please do job:${task} now.`;

const textOf = (pieces) => pieces.flatMap(({ content }) => content).join("\n");

/** The least that fits a JSON schema, which is all that a router or a classifier needs. */
function instanceOf(schema) {
  if (schema.enum) return schema.enum[0];
  const properties = Object.entries(schema.properties ?? {}).map(([name, inner]) => [name, instanceOf(inner)]);
  const values = { object: Object.fromEntries(properties), string: "Jobs", boolean: false, array: [] };
  return values[schema.type.toLowerCase()] ?? 1;
}

function sideAnswer({ generationConfig, output_config }, asked, summary) {
  const schema = generationConfig?.responseJsonSchema ?? output_config?.format?.schema;
  if (schema) return JSON.stringify(instanceOf(schema));
  const [, tag] = /<(summary|state_snapshot)>/.exec(asked) ?? [];
  return tag ? `<${tag}>${summary}</${tag}>` : summary;
}

/** `tasks` are generators, which yield a reply and get the request that follows it. */
export function scriptedModel(tasks) {
  const running = new Map();
  const finished = [];
  let summaries = 0;
  async function script({ body, pieces, tools, headers }) {
    const latest = textOf(pieces.slice(pieces.findLastIndex(({ role }) => role === "model") + 1));
    // A side request has no tools of its own, but gets Read if it holds a ref.
    const isSide = tools.every(({ name }) => name === "Read");
    if (headers["runledger-purpose"] === "summary" || isSide || ASKS_FOR_SUMMARY.test(latest)) {
      // An agent may keep nothing but the summary, so that names the task in hand.
      const open = [...running.keys()].findLast((task) => !finished.includes(task));
      const summary = `Summary ${++summaries}: rooms were counted with the shell.${open ? ` Go on with job:${open}.` : ""}`;
      return { text: sideAnswer(body, latest, summary) };
    }
    const said = textOf(pieces.filter(({ role, result }) => role === "user" && !result));
    const task = [...said.matchAll(/job:(\w+)/g)].at(-1)?.[1] ?? /job:(\w+)/.exec(textOf(pieces))?.[1];
    if (!tasks[task]) throw new Error("The request holds no prompt.");
    if (finished.includes(task)) throw new Error(`The model was asked again after it had finished ${task}.`);
    const request = { tools: tools.map(({ name }) => name), text: textOf(pieces), latest };
    if (!running.has(task)) running.set(task, tasks[task](request));
    const { value, done } = await running.get(task).next(request);
    if (done) finished.push(task);
    return { task, ...value };
  }
  return { script, finished };
}
