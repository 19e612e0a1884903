import type { CallNames } from "@runledger/runtime";
import { namesInHeaders } from "../core/names.ts";
import type { CallOptions } from "./spec.ts";

/** What one call says of itself, in its headers or in `providerOptions.runledger`. */
export function namesOf({ headers = {}, providerOptions }: CallOptions): CallNames {
  return { ...namesInHeaders(Object.entries(headers)), ...providerOptions?.runledger };
}
