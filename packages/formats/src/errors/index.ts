export { throwIfUnanswered } from "./carried.ts";
export { classifyError } from "./classify.ts";
export { EmptyResponseError, type Failure } from "./failure.ts";
