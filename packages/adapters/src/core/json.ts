export { plainJson as jsonOf } from "@runledger/formats";

/** A member that a framework's types do not show, of an object of any class. */
export function field(holder: unknown, name: string): unknown {
  return typeof holder === "object" && holder !== null ? Reflect.get(holder, name) : undefined;
}

/** The value of JSON text. Anything else stays as it is. */
export function parsedIfJson(input: unknown): unknown {
  try {
    return typeof input === "string" ? JSON.parse(input) : input;
  } catch {
    return input;
  }
}
