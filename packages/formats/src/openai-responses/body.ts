import type { ResponseCreateParamsNonStreaming, ResponseInputItem } from "openai/resources/responses/responses";

/** A Responses request. It has `model` only when the target gives one. */
export type OpenAIResponsesBody = Omit<ResponseCreateParamsNonStreaming, "input"> & { input: ResponseInputItem[] };
