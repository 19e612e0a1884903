/** Anything deeper is treated as plain text, so that it cannot overflow the stack. */
const MAX_DEPTH = 64;

/** The value of JSON text that holds an object or an array. */
export function parsedJson(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value: object = JSON.parse(text);
    return isWithin(value, MAX_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isWithin(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((each) => isWithin(each, depth - 1));
}

/** Valid JSON text, with each string literal, and each stretch between two, rewritten. */
export function mapLiterals(
  json: string,
  literal: (value: string, written: string) => string,
  between = (text: string): string => text,
): string {
  let [result, done] = ["", 0];
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', done)) {
    let end = start + 1;
    while (json[end] !== '"') end += json[end] === "\\" ? 2 : 1;
    const written = json.slice(start, end + 1);
    result += between(json.slice(done, start)) + literal(JSON.parse(written), written);
    done = end + 1;
  }
  return result + between(json.slice(done));
}
