export { type Blame, blameOf } from "./blame.ts";
export { ProviderError, throwIfUnanswered } from "./carried.ts";
export { classifyError } from "./classify.ts";
export { CutStreamError, EmptyResponseError, type Failure } from "./failure.ts";
