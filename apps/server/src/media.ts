import { asBuffer, type NewMediaPart } from "@runledger/events";

export function base64Of({ data }: NewMediaPart): string {
  return typeof data === "string" ? data : asBuffer(data).toString("base64");
}
