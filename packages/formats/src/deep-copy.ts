import { type Json, type JsonObject, setMember } from "@runledger/events";

const { hasOwnProperty: owns } = Object.prototype;

/** An exact copy of plain data that shares only strings. Copying the body is most of what a warm render costs. */
export function deepCopy<Value extends object>(value: Value): Value {
  return (Array.isArray(value) ? copyArray(value) : copyMembers(value as JsonObject)) as Value;
}

function copyArray(array: Json[]): Json[] {
  const copy = array.slice();
  for (let at = 0; at < copy.length; at++) {
    const child = copy[at];
    if (typeof child === "object" && child !== null) copy[at] = deepCopy(child);
  }
  return copy;
}

function copyMembers(object: JsonObject): JsonObject {
  const copy: JsonObject = {};
  for (const key in object) {
    // V8 drops this form of the test from a `for in`, and not `Object.hasOwn`.
    if (!owns.call(object, key)) continue;
    const member = object[key] as Json;
    const child = typeof member === "object" && member !== null ? deepCopy(member) : member;
    // Every branch does the same. V8 stores by a written name far faster, so the dialects' usual keys are spelled out.
    if (key === "type") copy.type = child;
    else if (key === "role") copy.role = child;
    else if (key === "content") copy.content = child;
    else if (key === "text") copy.text = child;
    else if (key === "id") copy.id = child;
    else if (key === "name") copy.name = child;
    else if (key === "input") copy.input = child;
    else if (key === "tool_use_id") copy.tool_use_id = child;
    else if (key === "parts") copy.parts = child;
    else if (key === "call_id") copy.call_id = child;
    else if (key === "output") copy.output = child;
    else if (key === "arguments") copy.arguments = child;
    else if (key === "function") copy.function = child;
    else if (key === "tool_calls") copy.tool_calls = child;
    else if (key === "tool_call_id") copy.tool_call_id = child;
    else if (key === "functionCall") copy.functionCall = child;
    else if (key === "functionResponse") copy.functionResponse = child;
    else if (key === "args") copy.args = child;
    else if (key === "response") copy.response = child;
    else if (key === "toolCallId") copy.toolCallId = child;
    else if (key === "toolName") copy.toolName = child;
    else if (key === "value") copy.value = child;
    else setMember(copy, key, child);
  }
  return copy;
}
