import { type Evidence, gatherEvidence } from "./evidence.ts";
import type { Failure, Verdict } from "./failure.ts";
import { mediaNotTaken, unreadableMedia } from "./media.ts";
import { billing, rateLimit, retryAfterMs } from "./rate.ts";
import { bare413, image, inputPlusOutput, largeBody, longField, outputRange, overflow } from "./size.ts";

function aborted({ codes, status }: Evidence): Verdict | undefined {
  // A client's own timeout is made of an abort too.
  const byCaller = /^(AbortError|APIUserAbortError|ABORT_ERR)$/m.test(codes) && !/ConnectionTimeout/.test(codes);
  return byCaller && status === undefined ? { kind: "other" } : undefined;
}

function empty({ codes }: Evidence): Verdict | undefined {
  return /^(EmptyResponseError|AI_EmptyResponseBodyError)$/m.test(codes) ? { kind: "empty" } : undefined;
}

const REFUSED_COMPACTION =
  /compaction_(signature_invalid|content_mismatch|block_misplaced|block_ambiguous)|invalid `?\w+`? in `?compaction`? block/i;
const REFUSED_REASONING =
  /invalid `?\w+`? in `?(redacted_)?thinking`? block|bound to a different conversation|thinking`? blocks[^\n]{0,80}cannot be modified|thinking\.signature|thought[ _]?signature|of type 'reasoning' was provided without|required 'reasoning' item/i;
const REFUSED_ITEM =
  /invalid_encrypted_content|encrypted[ _]content[^\n]{0,200}could not be|item with id '(rs|cmp)_[^\n]{0,200}not found/i;

function badState({ codes, text }: Evidence): Verdict | undefined {
  const all = codes + text;
  if (REFUSED_COMPACTION.test(all)) return { kind: "bad-state", state: "compaction" };
  if (REFUSED_REASONING.test(all)) return { kind: "bad-state", state: "reasoning" };
  if (!REFUSED_ITEM.test(all)) return undefined;
  return {
    kind: "bad-state",
    state: /\bcmp_/.test(text) ? "compaction" : /\brs_/.test(text) ? "reasoning" : undefined,
  };
}

const SERVER_CODES =
  /^(api_error|server_error|timeout_error|INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED|(internalServer|serviceUnavailable|modelStreamError|modelTimeout|modelNotReady)Exception)$/im;
const CONNECTION_CODES =
  /^(CutStreamError|NoAnswerError|APIConnection(Timeout)?Error|ECONN(RESET|REFUSED|ABORTED)|EPIPE|ETIMEDOUT|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_(SOCKET|\w+_TIMEOUT)|ERR_STREAM_PREMATURE_CLOSE|ERR_HTTP2_STREAM_ERROR)$/m;
const CONNECTION_WORDS =
  /^(terminated|fetch failed|failed to fetch|connection error\.?|request timed out\.?|premature close)$|socket hang up|other side closed|cannot connect to API|incomplete JSON segment/im;

/** Besides every 5xx: a request that timed out, a lock that did, and Bedrock's model error. */
const PASSING_STATUSES = [408, 409, 424];

function unavailable({ status, codes, text, facts }: Evidence): Verdict | undefined {
  const down =
    status === undefined
      ? SERVER_CODES.test(codes) ||
        CONNECTION_CODES.test(codes) ||
        CONNECTION_WORDS.test(text) ||
        /overloaded/i.test(text)
      : status >= 500 || PASSING_STATUSES.includes(status) || facts.get("x-should-retry") === "true";
  return down || /overloaded|^compaction_unavailable$/im.test(codes) ? { kind: "unavailable" } : undefined;
}

/** The order matters: billing and rate limits borrow the words of an overflow, and an overflow can come as a 500. */
const RULES: readonly ((evidence: Evidence) => Verdict | undefined)[] = [
  aborted,
  empty,
  billing,
  rateLimit,
  mediaNotTaken,
  image,
  longField,
  largeBody,
  inputPlusOutput,
  outputRange,
  overflow,
  bare413,
  badState,
  unreadableMedia,
  unavailable,
];

/** Says why a request failed, from whatever a client threw or a stream carried. It never throws. */
export function classifyError(error: unknown): Failure {
  const evidence = gatherEvidence(error);
  const { status, raw } = evidence;
  const verdict = RULES.reduce<Verdict | undefined>((found, rule) => found ?? rule(evidence), undefined);
  const failure: Failure = {
    kind: "other",
    ...verdict,
    message: evidence.message ?? `The request failed ${status ? `with status ${status} and ` : "with "}no message.`,
    status,
    raw,
    retryAfterMs: retryAfterMs(evidence, Date.now()),
    final: evidence.facts.get("x-should-retry") === "false" || undefined,
  };
  for (const [key, value] of Object.entries(failure)) if (value === undefined) Reflect.deleteProperty(failure, key);
  return failure;
}
