/** HTML that this code wrote. Any other string is text. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Value = Markup | string | number | false | undefined | readonly Value[];

/** As in the inspector: characters that draw nothing or reorder their neighbours, but for tabs, line ends and joiners. */
const HIDDEN = /(?![\t\n]|\r\n|(?<=[^\p{ASCII}\p{Cf}])[\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

function sourceOf(value: Value): string {
  if (value instanceof Markup) return value.source;
  if (typeof value === "object") return value.map(sourceOf).join("");
  if (value === false || value === undefined) return "";
  return String(value)
    .replace(HIDDEN, (hidden) => `⟨U+${(hidden.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}⟩`)
    .replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`)
    .replaceAll("\r\n", "\n");
}

/** A template whose values are escaped, so that recorded text stays text. */
export function html(literals: TemplateStringsArray, ...values: Value[]): Markup {
  return new Markup(literals.map((literal, index) => literal + sourceOf(values[index])).join(""));
}

/** In UTC, so that two people with one page read the same. */
export function dateTime(ms: number): string {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? String(ms) : date.toISOString().replace("T", " ").slice(0, -5);
}
