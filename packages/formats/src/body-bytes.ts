import { LRUCache } from "lru-cache";

const MIN_CACHED_LENGTH = 256;
const CACHE_BYTES = 16 * 1024 * 1024;

// A request repeats nearly all of the one before, and escaping its text again would be most of what it costs.
const escaped = new LRUCache<string, Buffer>({
  maxSize: CACHE_BYTES,
  sizeCalculation: (bytes, text) => bytes.length + 2 * text.length,
});
const bodies = new WeakMap<object, Buffer>();

/** `JSON.stringify(body)` as UTF-8. The hash and the wire both need it, so it is made once; the body must not change after. */
export function bodyBytes(body: object): Buffer {
  const bytes = bodies.get(body) ?? serialise(body);
  bodies.set(body, bytes);
  return bytes;
}

function serialise(body: object): Buffer {
  const chunks: [before: string, text: Buffer][] = [];
  let pending = "";
  const write = (value: unknown): void => {
    if (typeof value === "string" && value.length >= MIN_CACHED_LENGTH) {
      chunks.push([pending, escapedBytes(value)]);
      pending = "";
    } else if (typeof value !== "object" || value === null) pending += JSON.stringify(value) ?? "null";
    else {
      const isArray = Array.isArray(value);
      let separator = "";
      pending += isArray ? "[" : "{";
      for (const [key, child] of isArray ? value.entries() : Object.entries(value)) {
        if (child === undefined && !isArray) continue;
        pending += isArray ? separator : `${separator}${JSON.stringify(key)}:`;
        separator = ",";
        write(child);
      }
      pending += isArray ? "]" : "}";
    }
  };
  write(body);
  // A UTF-16 unit takes at most three bytes.
  const bytes = Buffer.allocUnsafe(
    chunks.reduce((sum, [before, text]) => sum + 3 * before.length + text.length, 3 * pending.length),
  );
  let end = 0;
  for (const [before, text] of chunks) {
    end += bytes.write(before, end);
    bytes.set(text, end);
    end += text.length;
  }
  return bytes.subarray(0, end + bytes.write(pending, end));
}

function escapedBytes(text: string): Buffer {
  const known = escaped.get(text);
  if (known) return known;
  const json = JSON.stringify(text);
  // A pooled buffer would keep its whole pool alive, beyond what the cache counts.
  const bytes = Buffer.allocUnsafeSlow(Buffer.byteLength(json));
  bytes.write(json);
  escaped.set(text, bytes);
  return bytes;
}
