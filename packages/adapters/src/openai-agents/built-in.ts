import { isJsonObject, type Json, type JsonObject } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import { omit } from "./json.ts";

// The items of tools other than functions. The SDK's are the Responses API's with a few names changed.

const TO_WIRE = new Map([
  ["callId", "call_id"],
  ["callerId", "caller_id"],
  ["timeoutMs", "timeout_ms"],
  ["maxOutputLength", "max_output_length"],
  ["exitCode", "exit_code"],
  ["moveTo", "move_to"],
]);
const FROM_WIRE = new Map([...TO_WIRE].map(([sdk, wire]) => [wire, sdk]));

/** Within these the keys are the API's. Elsewhere, as in `arguments`, they may be the user's. */
const STRUCTURED = ["action", "operation", "output", "outcome", "caller"];

/** By the API's type of item: the fields that the SDK keeps outside `providerData`, besides the common ones. */
const OWN_FIELDS = new Map([
  ["computer_call", ["action", "actions"]],
  ["computer_call_output", ["output"]],
  ["shell_call", ["action"]],
  ["shell_call_output", ["output", "max_output_length"]],
  ["apply_patch_call", ["operation"]],
  ["apply_patch_call_output", ["output"]],
  ["tool_search_call", ["arguments", "execution"]],
  ["tool_search_output", ["tools", "execution"]],
  ["program", ["code", "fingerprint"]],
  ["program_output", ["result"]],
  ["compaction", ["encrypted_content", "created_by"]],
]);
const COMMON_FIELDS = ["type", "id", "status", "call_id", "caller"];
const HOSTED = /^(mcp_|(web_search|file_search|code_interpreter|image_generation)_call$)/;

function renamed(item: JsonObject, names: ReadonlyMap<string, string>): JsonObject {
  const inside = (value: Json): Json =>
    Array.isArray(value) ? value.map(inside) : isJsonObject(value) ? renamed(value, names) : value;
  return Object.fromEntries(
    Object.entries(item).map(([key, value]) => [
      names.get(key) ?? key,
      value && STRUCTURED.includes(key) ? inside(value) : value,
    ]),
  );
}

export const withWireNames = (item: JsonObject): JsonObject => renamed(item, TO_WIRE);
export const withSdkNames = (item: JsonObject): JsonObject => renamed(item, FROM_WIRE);

export function builtInToWire({ providerData, ...item }: JsonObject): JsonObject {
  const extra = objectOf(providerData);
  const own = withWireNames(item);
  switch (item.type) {
    case "unknown":
      return { id: item.id, ...extra };
    case "hosted_tool_call": {
      const type = extra.type ?? item.name;
      const result = type === "image_generation_call" ? { result: item.output } : {};
      const output = type === "mcp_call" ? { output: item.output } : {};
      return { id: item.id, status: item.status, caller: own.caller, ...result, ...output, ...extra, type };
    }
    case "computer_call_result": {
      const output = { type: "computer_screenshot", image_url: objectOf(item.output).data };
      return { ...extra, ...own, type: "computer_call_output", output };
    }
    case "program_output":
      return { ...extra, ...omit(own, ["output"]), result: item.output };
    default:
      return { ...extra, ...own };
  }
}

export function builtInFromWire(item: JsonObject): JsonObject {
  const { type, id, status, caller, result, output } = item;
  if (HOSTED.test(String(type))) {
    const providerData = omit(item, ["caller", "result", "output", ...(/^mcp_/.test(String(type)) ? ["status"] : [])]);
    const common = withSdkNames({ id, status, caller });
    return { ...common, type: "hosted_tool_call", name: type, output: result ?? output, providerData };
  }
  const fields = OWN_FIELDS.get(String(type));
  if (!fields) return { type: "unknown", id, providerData: item };
  const providerData = omit(item, [...COMMON_FIELDS, ...fields]);
  const own = { ...withSdkNames(omit(item, Object.keys(providerData))), providerData };
  if (type === "program_output") return { ...omit(own, ["result"]), output: result };
  if (type !== "computer_call_output") return own;
  const screenshot = { type: "computer_screenshot", data: objectOf(output).image_url };
  return { ...own, type: "computer_call_result", output: screenshot };
}
