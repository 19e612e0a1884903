import { quote, RunledgerError } from "@runledger/events";
import { bytesOf, cutPage, type Page } from "./page.ts";
import { invalidRef, queryPattern, SCHEME } from "./refs.ts";

/** Something of the application's that the model can read through the same tool, such as attachments. */
export interface Resource {
  /** It serves the refs that start with this, such as `attachment://`. */
  prefix: string;
  /** The whole text, which is then paged for it, or one page of its own making. `undefined` if there is no such ref. */
  read(ref: string, options: { maxBytes: number }): string | Page | undefined | Promise<string | Page | undefined>;
}

export function checkResources(resources: readonly Resource[]): void {
  for (const { prefix, read } of resources) {
    const valid = typeof prefix === "string" && typeof read === "function";
    if (valid && !SCHEME.startsWith(prefix) && !prefix.startsWith(SCHEME)) continue;
    throw new RunledgerError(
      "invalid_input",
      `A resource needs a read function, and a prefix that does not overlap ${SCHEME}.`,
    );
  }
}

/** The resource with the longest prefix of `ref`. */
export function resourceFor(resources: readonly Resource[], ref: string): Resource | undefined {
  return resources.filter(({ prefix }) => ref.startsWith(prefix)).sort((a, b) => b.prefix.length - a.prefix.length)[0];
}

export async function readResource(resource: Resource, ref: string, maxBytes: number): Promise<Page> {
  const [, own = ref, offset = "0"] = /^(.*)#at=(\d{1,10})$/s.exec(ref) ?? [];
  const found = await resource.read(own, { maxBytes });
  if (found === undefined) throw new RunledgerError("ref_not_found", `There is nothing at ${quote(own)}.`);
  const whole = typeof found === "string" ? { text: found } : found;
  const bytes = bytesOf(whole.text);
  const at = Number(offset);
  if (at > bytes.length) throw invalidRef(ref, `it ends at byte ${bytes.length}`);
  // Even a page of the resource's own making is bounded here, so that none can flood the context.
  const { text, end } = await cutPage(bytes, at, maxBytes);
  const next = end < bytes.length ? `${own}#at=${end}` : whole.next;
  return { text, ...(next !== undefined && { next }), ...(at === 0 && whole.parts && { parts: whole.parts }) };
}

/** One agent, skill or other thing in a catalogue. */
export interface CatalogueEntry {
  name: string;
  /** One line, which the list shows. */
  description: string;
  /** What reading the entry adds to its description. */
  text?: string | (() => string | Promise<string>);
}

/**
 * A long list as a resource, so that it need not sit in a tool description. With the prefix `skills://`, that ref
 * lists the entries, `skills://?q=pdf` lists those that mention the text, and `skills://NAME` reads one.
 */
export function catalogue(
  prefix: string,
  entries: Iterable<CatalogueEntry> | (() => Iterable<CatalogueEntry> | Promise<Iterable<CatalogueEntry>>),
): Resource {
  const fixed = typeof entries === "function" ? [] : [...entries];
  const refOf = ({ name }: CatalogueEntry): string => prefix + encodeURIComponent(name.toWellFormed());
  const line = (entry: CatalogueEntry): string => `${refOf(entry)}: ${entry.description.replace(/\s\s*/g, " ")}\n`;
  return {
    prefix,
    async read(ref) {
      const all = typeof entries === "function" ? [...(await entries())] : fixed;
      const rest = ref.slice(prefix.length);
      if (rest === "") return all.map(line).join("") || "The catalogue is empty.\n";
      if (rest.startsWith("?q=")) {
        const pattern = queryPattern(rest.slice("?q=".length));
        const found = all.filter(({ name, description }) => `${name}\n${description}`.search(pattern) !== -1);
        return found.map(line).join("") || "No match.\n";
      }
      const entry = all.find((each) => each.name === rest || refOf(each) === ref);
      const text = typeof entry?.text === "function" ? await entry.text() : entry?.text;
      return entry && `${entry.name}: ${entry.description}${text === undefined ? "" : `\n\n${text}`}`;
    },
  };
}
