import * as z from "zod";
import { quote } from "./errors.ts";

export type Json = string | number | boolean | null | Json[] | JsonObject;
/** An object that JSON can hold. A field that is `undefined` counts as absent. */
export type JsonObject = { [key: string]: Json | undefined };

/** A place in a value, and what is wrong there. */
export interface Problem {
  path: PropertyKey[];
  message: string;
}

/** Whether `value` is a plain object, of any realm. Its members are not checked. */
export function isJsonObject(value: unknown): value is JsonObject {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

// zod's own record type drops a `__proto__` key, so these pass the value through untouched.
// Members are checked once for the whole payload, by findNonJson.
export const json = z.custom<Json>((value) => value !== undefined, "a JSON value is required");
export const jsonObject = z.custom<JsonObject>(isJsonObject, "an object is required");

/** `payload.content[2].text` from its steps. */
export function formatPath(root: string, path: readonly PropertyKey[]): string {
  return path.reduce<string>((text, key) => {
    if (typeof key === "number") return `${text}[${key}]`;
    const name = String(key);
    if (!/^[A-Za-z_$][\w$]{0,199}$/.test(name)) return `${text}[${quote(name)}]`;
    return text ? `${text}.${name}` : name;
  }, root);
}

/**
 * Stops `safeParse` at the first issue, where a long list of wrong items would give one each. zod has no type for it.
 */
export const STOP_EARLY: object = { abortEarly: true };

/** The most telling of zod's issues: inside a union, the one from the branch that got furthest. */
export function firstProblem(issues: readonly z.core.$ZodIssue[]): Problem {
  const [issue] = issues;
  if (!issue) return { path: [], message: "it is not valid" };
  if (issue.code === "unrecognized_keys") {
    return { path: [...issue.path, ...issue.keys.slice(0, 1)], message: "this field is not known" };
  }
  if (issue.code === "invalid_union") {
    const [deepest] = issue.errors.map(firstProblem).sort((a, b) => b.path.length - a.path.length);
    if (deepest?.path.length) return { path: [...issue.path, ...deepest.path], message: deepest.message };
  }
  return { path: issue.path, message: issue.message.replace(/^Invalid (input|option): /, "") };
}

/** Sets a member. Plain assignment would take a `__proto__` key for the prototype. */
export function setMember(object: JsonObject, key: string, value: Json): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}
