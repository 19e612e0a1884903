import { RunledgerError } from "@runledger/events";
import { readArchive } from "./archive.ts";
import { readHistory } from "./history.ts";
import { MAX_PAGE_BYTES, MIN_PAGE_BYTES, type Page } from "./page.ts";
import type { ReadSources } from "./records.ts";
import { parseRef } from "./refs.ts";
import { type Resource, readResource, resourceFor } from "./resources.ts";
import { search } from "./search.ts";

/** Serves one page of a ref. */
export function readRef(
  sources: ReadSources,
  resources: readonly Resource[],
  ref: unknown,
  pageBytes: number,
): Promise<Page> {
  if (typeof ref !== "string") throw new RunledgerError("invalid_ref", "Read needs a `ref`, as a string.");
  if (!Number.isInteger(pageBytes) || pageBytes < MIN_PAGE_BYTES || pageBytes > MAX_PAGE_BYTES) {
    throw new RunledgerError(
      "invalid_input",
      `A page holds ${MIN_PAGE_BYTES} to ${MAX_PAGE_BYTES} bytes, not ${pageBytes}.`,
    );
  }
  const resource = resourceFor(resources, ref.trim());
  if (resource) return readResource(resource, ref.trim(), pageBytes);
  const parsed = parseRef(ref.trim());
  switch (parsed.kind) {
    case "archive":
      return readArchive(sources, parsed.eventId, parsed.at, pageBytes);
    case "history":
      return readHistory(sources, parsed, pageBytes);
    case "search":
      return search(sources, parsed, pageBytes);
  }
}
