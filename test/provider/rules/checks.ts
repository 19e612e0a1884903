export type Fields = Record<string, unknown>;
export type Report = (path: string, problem: string) => void;

export const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

export const fields = (value: unknown): Fields =>
  typeof value === "object" && value !== null ? (value as Fields) : {};
export const list = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fields) : []);
export const matches = (value: unknown, pattern: RegExp): boolean => typeof value === "string" && pattern.test(value);
export const isObject = (value: unknown): boolean =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const blocksOf = (content: unknown): Fields[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : list(content);
export const isBase64 = (value: unknown): boolean =>
  matches(value, /^[A-Za-z0-9+/][A-Za-z0-9+/]*={0,2}$/) && String(value).length % 4 === 0;

export function checkUnicode(value: unknown, path: string, report: Report): void {
  if (typeof value === "string" && !value.isWellFormed()) report(path, "half a surrogate pair");
  if (ArrayBuffer.isView(value)) return;
  for (const [key, child] of Object.entries(fields(value))) {
    checkUnicode(key, path, report);
    checkUnicode(child, `${path}.${key}`, report);
  }
}

export function checkText(text: unknown, path: string, report: Report): void {
  if (!matches(text, /\S/)) report(path, "blank text");
  else if (String(text).includes("\0")) report(path, "NUL in text");
}

export function checkUnique(seen: Set<unknown>, value: unknown, path: string, report: Report): void {
  if (seen.has(value)) report(path, `${String(value)} is not unique`);
  seen.add(value);
}

export function checkArguments(text: unknown, path: string, report: Report): void {
  let parsed: unknown;
  try {
    parsed = JSON.parse(String(text));
  } catch {
    // Reported below.
  }
  if (!isObject(parsed)) report(path, "arguments must be an object");
  checkUnicode(parsed, `${path}.arguments`, report);
}

export function checkImageUrl(url: string, path: string, report: Report): void {
  const [header, type = ""] = /^data:([^;]*);base64,/.exec(url) ?? [];
  if (!header) {
    if (!/^https?:\/\//.test(url)) report(path, "illegal URL");
  } else if (!IMAGE_TYPES.includes(type)) report(path, "unsupported media type");
  else if (!isBase64(url.slice(header.length))) report(path, "invalid base64");
}

/** Reports the calls that still wait for a result, and forgets them. */
export function closeBatch(open: Set<unknown>, path: string, report: Report): void {
  for (const id of open) report(path, `call ${String(id)} has no result`);
  open.clear();
}

export function checkFields(value: Fields, allowed: string[], path: string, report: Report): void {
  for (const key of Object.keys(value)) if (!allowed.includes(key)) report(path, `unknown field ${key}`);
}

/** A function as both OpenAI APIs declare it. */
export function checkFunction({ name, parameters }: Fields, names: Set<unknown>, path: string, report: Report): void {
  if (!matches(name, /^[\w-]{1,64}$/)) report(path, "illegal tool name");
  checkUnique(names, name, path, report);
  if (parameters && fields(parameters).type !== "object") report(path, "the schema must describe an object");
}
