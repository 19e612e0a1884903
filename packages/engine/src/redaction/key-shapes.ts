// Finds keys in an error's text that nobody has told us of: by a prefix, by the words before them, or by their randomness.
// `x{8}x*` stands for `x{8,}`, and `xx*` for `x+`, on a long match of which V8 runs out of stack.

export const HIDDEN = "[credential]";

const PREFIXED =
  /\b(?:sk-[\w*-]{8}[\w*-]*|gsk_\w{8}\w*|xai-\w{8}\w*|AIza[\w-]{20}[\w-]*|(?:AKIA|ASIA)[A-Z\d]{16})|(?<=\bBearer )[\w.~+/=-]{8}[\w.~+/=-]*|(?<=[?&](?:api_?key|key|token|access_token)=)[^\s&"\\][^\s&"\\]*|(?<=:\/\/)[^\s/@"][^\s/@":]*:[^\s/@"][^\s/@"]*(?=@)/gi;

/** The value after a label such as "key". It is matched by lookahead, since that value may itself be the next label. */
const LABELLED =
  /(?<![a-z])(?:((?:api|access|secret|subscription|auth|bearer|session|refresh)[ _-]?(?:key|token)|secret|password|credentials?)|key|token|authorization|basic)(?![a-z])(?=((?: (?:you|provided|received|given|used|supplied|passed|value|header|is|was|not|found|invalid|starting|ending|with|in)){0,4}[\s:=\\"'`([<]{1,8})([^\s\\"'`,;()[\]<>{}]{4,512}))/gi;
/** Words such as "invalid" that follow a label and describe the key, but are not the key. */
const REMARK = /^(?:[a-z]+ed|missing|invalid|incorrect|unknown|null|none|empty|error|failure|format|header)$/i;
/** The name of a variable, a header or a page, which tells where a key belongs. */
const PLACE =
  /^(?:\$?[A-Z_]+_(?:KEY|TOKEN|SECRET)|(?:x-[a-z-]+|api|ocp-apim-subscription)[-_](?:key|token)|https?:.*)$/;

const WORD = /[\w+/~%*•…-][\w+/~%*•….-]*={0,2}(?!\w)|[\w+/~%*•…-][\w+/~%*•….-]*/g;
const MASKED = /[a-z\d][*•]{3}|[*•]{3}[a-z\d]|\d[a-z]{0,8}(?:\.{3}|…)[a-z\d]{2}|[a-z]{2}(?:\.{3}|…)[a-z]{0,8}\d/i;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Ids are as random as keys, but people need them, to ask a provider's support or to find a call. */
const ID_PREFIX =
  /^(?:req|msg|call|(?:srv|mcp)?toolu|tooluse|rs|fc|ws|cmp|resp|conv|org|proj|wrkspc|user|file|vs|cntr|chatcmpl|gen|batch)[-_]/;
const ID_LABEL =
  /(?:(?<![a-z])(?:id|ids|request|trace|reference|organization|project|model|deployment)|(?:request|trace|correlation|activity)id)(?: is)?[\s:=\\"'`([]{1,8}$/i;
const ID_LABEL_LENGTH = 32;
const MIN_RANDOM_LENGTH = 16;
/** Anything longer is taken to be random, unexamined. */
const MAX_WORD_LENGTH = 1024;

/** `text` without what looks like a key. */
export function withoutKeys(text: string): string {
  const rest = withoutLabelled(text.replace(PREFIXED, HIDDEN));
  return rest.replace(WORD, (word, at: number) => {
    const isId = (): boolean => ID_LABEL.test(rest.slice(Math.max(0, at - ID_LABEL_LENGTH), at));
    // Of a URL, the parts that are no key are worth keeping.
    if (word.startsWith("//") && rest[at - 1] === ":")
      return word.replace(/[^/][^/]*/g, (part) => (isRandom(part) ? HIDDEN : part));
    if (!MASKED.test(word) && (!isRandom(word) || ID_PREFIX.test(word) || isId())) return word;
    return word.endsWith(".") ? `${HIDDEN}.` : HIDDEN;
  });
}

function withoutLabelled(text: string): string {
  let [result, done] = ["", 0];
  for (const { index, 0: label, 1: certain, 2: gap = "", 3: found = "" } of text.matchAll(LABELLED)) {
    const start = index + label.length + gap.length;
    const value = found.replace(/[.:!?]{1,3}$/, "");
    const standsAlone = /[:="'`]/.test(gap) && !/^ \w/.test(text.slice(start + value.length, start + value.length + 2));
    if (start < done || (gap.endsWith("[") && value === "credential") || PLACE.test(value) || REMARK.test(value))
      continue;
    // A bare "key" or "token" is as often a field's name or a unit, so it takes more to convince.
    const isMixed = value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value) && !ID_PREFIX.test(value);
    if (!isMixed && !(certain && (standsAlone || /^(?=.{8}).*(?:[\d*]|[-_].+[-_])/.test(value)))) continue;
    [result, done] = [result + text.slice(done, start) + HIDDEN, start + value.length];
  }
  return result + text.slice(done);
}

function isRandom(word: string): boolean {
  if (word.length < MIN_RANDOM_LENGTH) return false;
  if (word.length > MAX_WORD_LENGTH || UUID.test(word)) return true;
  const runs = word.split(/[^a-z\d]/i);
  if (runs.some((run) => run.length >= MIN_RANDOM_LENGTH && !isReadable(run))) return true;
  // Base64 may be cut into short runs by its own punctuation. Unlike a model's name, it keeps changing case.
  const changes = word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])/g)?.length ?? 0;
  return changes >= 7 && changes >= word.length / 4;
}

/** Whether letters and digits make a number, or a name such as `Base64ImageSource`. */
function isReadable(run: string): boolean {
  if (/^\d{1,23}$/.test(run)) return true;
  if (/^[\da-f]+$/i.test(run) || (run.match(/\d+/g)?.length ?? 0) > 2) return false;
  const words = (run.match(/[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])/g) ?? []).filter(
    (word) => /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word),
  );
  const letters = words.join("").length;
  return letters >= run.length * 0.85 && letters >= words.length * 3.5;
}
