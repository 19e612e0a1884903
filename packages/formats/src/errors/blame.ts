import { isJsonObject, type JsonObject } from "@runledger/events";
import { type Evidence, gatherEvidence } from "./evidence.ts";

/** The likely cause of a refusal, guessed from its message when no rule gives a certain one. */
export type Blame = "policy" | "parameter" | "output-cap" | "size" | "unknown";

/** A router answers 404 when none of its providers takes a request. */
const INVALID_STATUSES = [400, 404, 413, 415, 422];
const FORBIDDEN_STATUSES = [403, 451];

const ACCOUNT =
  /api[ _-]?key|authenticat|unauthori[sz]ed|credential|permission|access[ _]?denied|(?:have|has no) access|(?:invalid|expired)[ _](?:access |bearer )?token\b(?! (?:count|length|limit))|token (?:has |is )?expired|signature we calculated|billing|payment|\bbalance\b|\bcredits?\b|arrearage|subscription|organization (?:must|has been)|account (?:is|has been)|(?:location|region|country)[^\n]{0,30}not supported/i;
const POLICY =
  /content[ _-]?(?:filter|policy|management|moderation)|(?:usage|safety|acceptable use) (?:polic|system|guideline|check|filter|reason)|policy[ _]?violation|violat[^\n]{0,40}(?:polic|guideline|terms)|\bmoderation\b|flagged|guardrail|(?:inappropriate|sensitive|prohibited|unsafe|harmful)[ _]content|data_?inspection_?failed|content exists risk|considered high risk|^invalid_prompt$|^\w+_policy$/im;
/** The model wrote something that its server could not parse. Another try may pass whatever is changed. */
const BAD_OUTPUT = /^(tool_use_failed|json_validate_failed|output_parse_failed)$/m;
const NO_MODEL =
  /^(model_not_found|not_found_error|DeploymentNotFound)$|\bmodels?\b[^\n]{0,80}(?:not found|not exist)|(?:unknown|invalid) model/im;
/** Gemini says this, with a 403, of an upload that has expired. */
const EXPIRED_FILE = /permission to access the file/i;
const SIZE =
  /\btokens\b|token (?:limit|count|budget)|context|(?<!string )too (?:long|large|big)|(?:input|prompt|sequence) length/i;
const CAP = /max_?(?:completion_?|output_?|new_?)?tokens/i;
const HISTORY = /^(?:messages|input|contents|prompt)\b/;

/** `undefined` unless the provider has refused this request for something in it. `params` are the request's. */
export function blameOf(error: unknown, params: JsonObject): Blame | undefined {
  const evidence = gatherEvidence(error);
  const { status, raw, codes, text } = evidence;
  // An error inside a stream has a body and no status.
  if (status === undefined && raw === undefined) return undefined;
  if (status === 401 || BAD_OUTPUT.test(codes)) return undefined;
  if (POLICY.test(codes + text)) return "policy";
  if (EXPIRED_FILE.test(text)) return "unknown";
  if (ACCOUNT.test(codes + text)) return undefined;
  if (status !== undefined && FORBIDDEN_STATUSES.includes(status)) return "policy";
  if (status !== undefined && !INVALID_STATUSES.includes(status)) return undefined;
  const named = namedParameter(evidence, params);
  if (CAP.test(named ?? "")) return SIZE.test(text) ? "size" : "output-cap";
  if (named !== undefined || NO_MODEL.test(codes + text)) return "parameter";
  return SIZE.test(text) ? "size" : "unknown";
}

function namedParameter({ facts, text }: Evidence, params: JsonObject): string | undefined {
  const param = facts.get("param");
  const names = Object.entries(params)
    .flatMap(([name, value]) => [name, ...(isJsonObject(value) ? Object.keys(value) : [])])
    .filter((name) => name !== "model" && name !== "type");
  const root = param?.split(/[.[]/)[0] ?? "";
  if (!HISTORY.test(root) && [...names, "model", "tools"].includes(root)) return param;
  const words = new Set(text.split(/\W+/));
  // A name such as `user` or `text` is a common word too, and a role or a block's type.
  const isPlain = (name: string): boolean =>
    /^(?:user|text|system|reasoning|thinking|format|store|stop|include)$/.test(name);
  const isNamed = (name: string): boolean => (name.length > 1 ? words.has(name) : text.includes(`'${name}'`));
  return names.find((name) => !isPlain(name) && isNamed(name)) ?? /\btools(?:\[\d|\.\d)/.exec(text)?.[0];
}
