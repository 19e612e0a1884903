import {
  checkFields,
  checkUnique,
  type Fields,
  fields,
  isBase64,
  isObject,
  list,
  matches,
  type Report,
} from "./checks.ts";

const DATA = [
  ...["text", "inlineData", "fileData", "functionCall", "functionResponse"],
  ...["executableCode", "codeExecutionResult", "toolCall", "toolResponse"],
];
const NAME = /^[A-Za-z_][\w.:-]{0,127}$/;

export function partsWith(turn: Fields | undefined, key: string): Fields[] {
  return list(turn?.parts).filter((part) => part[key] !== undefined);
}

/** Objects whose keys are the caller's, not the API's. */
const FREE_FORM = /^(args|response|parameters(JsonSchema)?|response(Json)?Schema|labels|partMetadata)$/;

/** The API reads snake case as camel case. */
export function inCamelCase(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inCamelCase);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(fields(value)).map(([written, child]) => {
      const key = written.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
      return [key, FREE_FORM.test(key) ? child : inCamelCase(child)];
    }),
  );
}

export function checkGemini(written: Fields, report: Report): void {
  const body = fields(inCamelCase(written));
  if (body.systemInstruction !== undefined) {
    const parts = list(fields(body.systemInstruction).parts);
    if (parts.length === 0) report("systemInstruction", "empty content");
    if (parts.some((part) => !matches(part.text, /./s))) report("systemInstruction", "only text is allowed");
  }
  const names = new Set();
  for (const declared of list(body.tools).flatMap((tool) => list(tool.functionDeclarations))) {
    if (!matches(declared.name, NAME)) report("tools", "illegal tool name");
    checkUnique(names, declared.name, "tools", report);
    if (declared.parameters && declared.parametersJsonSchema) report("tools", "two schemas for one tool");
  }

  const turns = list(body.contents);
  if (turns.length === 0) report("contents", "at least one message is required");
  if (turns.at(-1)?.role === "model") report("contents", "the last turn is the model's");
  turns.forEach((turn, index) => {
    const path = `contents.${index}`;
    const before = turns[index - 1];
    const role = turn.role ?? "user";
    if (role !== "user" && role !== "model") report(path, "unknown role");
    checkFields(turn, ["role", "parts"], path, report);
    // An answer that was cut while the model thought has no parts, and can come back so.
    if (list(turn.parts).length === 0 && (role !== "model" || turn.parts)) report(path, "empty content");
    // Google's own client sends a streamed answer back as one turn for each chunk.
    if (partsWith(turn, "functionCall").length > 0 && turns.slice(0, index).every((each) => each.role === "model")) {
      report(path, "a call turn must come directly after a user turn");
    }
    checkPairs(before, turn, path, report);
    list(turn.parts).forEach((part, at) => {
      checkPart(part, role, `${path}.parts.${at}`, report);
    });
  });
  checkPairs(turns.at(-1), undefined, "contents", report);
}

function checkPairs(before: Fields | undefined, turn: Fields | undefined, path: string, report: Report): void {
  const open = partsWith(before, "functionCall").map((part) => fields(part.functionCall));
  for (const part of partsWith(turn, "functionResponse")) {
    const { id, name } = fields(part.functionResponse);
    const byId = open.findIndex((call) => call.id === id);
    const byName = id === undefined ? open.findIndex((call) => call.name === name) : -1;
    const at = byName < 0 ? byId : byName;
    if (at < 0) report(path, "a result without a call in the turn before");
    else if (open.splice(at, 1)[0]?.name !== name) report(path, "a result's name differs from its call's");
  }
  for (const call of open) report(path, `call ${String(call.id ?? call.name)} has no result`);
}

function checkPart(part: Fields, role: unknown, path: string, report: Report): void {
  const held = DATA.filter((key) => part[key] !== undefined);
  if (held.length > 1 || (held.length === 0 && !part.thoughtSignature && !part.videoMetadata))
    report(path, "a part holds one kind of data");
  for (const key of ["type", "cacheControl"]) if (key in part) report(path, `unknown field ${key}`);
  // A stream can end with a signature on empty text, and that part must come back.
  if (part.text !== undefined && !matches(part.text, /./s) && !part.thoughtSignature) report(path, "blank text");
  const misplaced = role === "model" ? "functionResponse" : "functionCall";
  if (part[misplaced] !== undefined) report(path, `${misplaced} is not allowed here`);
  if (part.functionCall !== undefined) {
    const { name, args = {} } = fields(part.functionCall);
    if (!matches(name, NAME)) report(path, "illegal tool name");
    if (!isObject(args)) report(path, "arguments must be an object");
  }
  if (part.functionResponse !== undefined) {
    const { response, parts } = fields(part.functionResponse);
    if (!isObject(response)) report(path, "the response must be an object");
    for (const inner of list(parts)) checkPart(inner, role, `${path}.parts`, report);
  }
  if (part.inlineData !== undefined) {
    const { mimeType, data } = fields(part.inlineData);
    if (!matches(mimeType, /^[\w.+-]+\/\S/)) report(path, "unsupported media type");
    if (!isBase64(typeof data === "string" && data.replaceAll("-", "+").replaceAll("_", "/")))
      report(path, "invalid base64");
  }
  if (part.fileData !== undefined && !matches(fields(part.fileData).fileUri, /^\w+:\/\/|^files\//)) {
    report(path, "illegal URL");
  }
}
