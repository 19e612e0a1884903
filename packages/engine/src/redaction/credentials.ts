import {
  type Dialect,
  findNonJson,
  isJsonObject,
  type Json,
  type JsonObject,
  RunledgerError,
  sha256,
  type ToolDefinition,
} from "@runledger/events";
import { layoutOf } from "@runledger/formats";
import { HIDDEN, withoutKeys } from "./key-shapes.ts";

const SECRET_KEY =
  /^(?:authorization(?:_?token)?|[-_]?token|(?:client)?[-_]?secret|password|cookie)$|(?:(?:api|private|secret|secret[-_]?access)[-_]?key|(?:access|auth|bearer|refresh|session)[-_]?token)$/i;
const SECRET_URL = /^https?:\/\/(?:[^\s/@:]*:[^\s/@]*@|\S*[?&](?:api_?key|key|token|access_token)=)/i;
const PLACEHOLDER = /^\[credential [\da-f]{8}\]$/;
const HISTORY_KEYS = ["messages", "input", "contents", "system", "systemInstruction", "instructions"];
const DECLARING_ITEMS = new Set<unknown>(["additional_tools", "tool_search_output"]);
const MIN_SECRET_LENGTH = 6;

const keys = new WeakMap<object, string>();

/** Notes which API key a `send` function uses. It is kept apart, since a property would show when the model is logged. */
export function sendsKey<Send extends object>(send: Send, key = ""): Send {
  keys.set(send, key);
  return send;
}

/** `object` with these members: itself if it has them already, and otherwise a copy that keeps its order and its digits. */
function withMembers(object: JsonObject, members: readonly [string, Json | undefined][]): JsonObject {
  const changed = members.filter(([key, value]) => value !== object[key]);
  return changed.length === 0 ? object : { ...object, ...Object.fromEntries(changed) };
}

/** A list with each of its objects changed: itself if none is, or if it is no list. */
function mapObjects(list: Json | undefined, change: (each: JsonObject) => JsonObject): Json | undefined {
  if (!Array.isArray(list)) return list;
  const changed = list.map((each) => (isJsonObject(each) ? change(each) : each));
  return changed.every((each, index) => each === list[index]) ? list : changed;
}

/** `body` with a change to each item of its input that declares tools, as Responses allows. */
function withDeclarations(body: JsonObject, change: (item: JsonObject) => JsonObject): JsonObject {
  const input = mapObjects(body.input, (item) => (DECLARING_ITEMS.has(item.type) ? change(item) : item));
  return withMembers(body, [["input", input]]);
}

/**
 * Keeps credentials out of the ledger. Those in parameters and in provider-run tools, such as an MCP server's token,
 * are recorded and hashed as placeholders, and put back in the body only as it leaves.
 */
export class Credentials {
  readonly #hidden = new Map<string, string>();
  readonly #known = new Set<string>();

  /** Notes a secret, such as an API key, that a provider's error might repeat. */
  add(secret: string): void {
    for (const form of [secret, secret.replace(/^(?:Bearer|Basic|Token) +/i, "")])
      if (form.length >= MIN_SECRET_LENGTH) this.#known.add(form);
  }

  /** Notes the key that {@link sendsKey} has named for this function, if any. */
  addKeyOf(send: object): void {
    this.add(keys.get(send) ?? "");
  }

  hide(object: JsonObject, path = "", all = false): JsonObject {
    const isSecret = (key: string, value: unknown): value is string =>
      typeof value === "string" && (all || SECRET_KEY.test(key) || SECRET_URL.test(value));
    const entries = Object.entries(object);
    if (entries.length === 0) return object;
    // A placeholder is named after its surroundings, so it is the same in every process and says nothing of its value.
    const place =
      path + JSON.stringify(entries.filter(([key, value]) => typeof value === "string" && !isSecret(key, value)));
    const inside = (value: Json | undefined, at: string, headers: boolean): Json | undefined => {
      if (!Array.isArray(value)) return isJsonObject(value) ? this.hide(value, at, headers) : value;
      const items = value.map((each, index) => inside(each, `${at}/${index}`, false) ?? null);
      return items.every((each, index) => each === value[index]) ? value : items;
    };
    const hidden = entries.map(([key, value]): [string, Json | undefined] => {
      // Top-level parameters are left out of the name, so that changing the model does not change the placeholder.
      const at = path === "" ? key : `${place}/${key}`;
      return [key, isSecret(key, value) ? this.#placeholder(at, value) : inside(value, at, /headers$/i.test(key))];
    });
    return withMembers(object, hidden);
  }

  /** A caller's body without the credentials in its parameters and its provider-run tools. The rest stays as it is. */
  hideInBody(dialect: Dialect, body: JsonObject): JsonObject {
    const { historyKeys, systemKeys } = layoutOf(dialect);
    const apart = [...historyKeys, ...systemKeys, "tools"];
    const params = this.hide(Object.fromEntries(Object.entries(body).filter(([key]) => !apart.includes(key))));
    return this.hideInHistory(dialect, this.#hideInDeclared(dialect, withMembers(body, Object.entries(params))));
  }

  /** A body without the credentials of the provider-run tools that the items of its history declare. */
  hideInHistory(dialect: Dialect, body: JsonObject): JsonObject {
    return withDeclarations(body, (item) => this.#hideInDeclared(dialect, item));
  }

  #hideInDeclared(dialect: Dialect, holder: JsonObject): JsonObject {
    const { isFunction } = layoutOf(dialect);
    const tools = mapObjects(holder.tools, (tool) => (isFunction(tool) ? tool : this.hide(tool, "tools")));
    return withMembers(holder, [["tools", tools]]);
  }

  hideInTools(tools: readonly ToolDefinition[]): ToolDefinition[] {
    // What is circular or too large is left as it is, and is then refused.
    return tools.map((tool) =>
      tool?.type === "opaque" && isJsonObject(tool.data) && !findNonJson(tool.data)
        ? { ...tool, data: this.hide(tool.data, "tools") }
        : tool,
    );
  }

  /** The body as it is to be sent. */
  reveal<Body extends object>(body: Body): Body {
    const restore = (value: Json | undefined): Json | undefined => {
      if (Array.isArray(value)) return value.map((each) => restore(each) ?? null);
      if (isJsonObject(value))
        return withMembers(
          value,
          Object.entries(value).map(([key, each]) => [key, restore(each)]),
        );
      if (typeof value !== "string" || !PLACEHOLDER.test(value)) return value;
      const secret = this.#hidden.get(value);
      if (secret !== undefined) return secret;
      throw new RunledgerError(
        "invalid_input",
        "One of the session's tools needs a credential, and those are not stored. Pass `tools` again.",
      );
    };
    const revealed = (holder: JsonObject): JsonObject => {
      const members = Object.entries(holder).flatMap(([key, value]): [string, Json | undefined][] => {
        const text = HISTORY_KEYS.includes(key) ? undefined : JSON.stringify(value);
        return text?.includes("[credential ") ? [[key, restore(value)]] : [];
      });
      return withMembers(holder, members);
    };
    return withDeclarations(revealed(body as JsonObject), revealed) as Body;
  }

  /** Text from a provider or a client, without what is known to be a secret or looks like one. */
  scrub(text: string): string {
    return withoutKeys([...this.#known].reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text));
  }

  scrubJson(value: Json, name = ""): Json {
    if (Array.isArray(value)) return value.map((each) => this.scrubJson(each, name));
    if (isJsonObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, each]) => [this.scrub(key), each && this.scrubJson(each, key)]),
      );
    if (typeof value !== "string") return value;
    if (SECRET_KEY.test(name)) return HIDDEN;
    // A field's name says whether it holds an id or a key, as the words before it would in a sentence.
    const label = /(?:^|[-_])id$|Id$|ID$/.test(name) ? "id: " : /key$/i.test(name) ? "key: " : "";
    return this.scrub(label + value).slice(label.length);
  }

  #placeholder(place: string, secret: string): string {
    if (PLACEHOLDER.test(secret)) return secret;
    const placeholder = `[credential ${sha256(place).slice(0, 8)}]`;
    this.#hidden.set(placeholder, secret);
    this.add(secret);
    return placeholder;
  }
}
