import { modelMessageSchema, systemModelMessageSchema } from "ai";
import { blocksOf, checkText, checkUnique, closeBatch, type Fields, list, matches, type Report } from "./checks.ts";

export function checkAiSdk(body: Fields, report: Report): void {
  const system = typeof body.system === "string" || body.system === undefined ? [] : [body.system].flat();
  if (!system.every((each) => systemModelMessageSchema.safeParse(each).success))
    report("system", "only text is allowed");

  const ids = new Set();
  const open = new Set();
  const serverCalls = new Set();
  const approvals = new Map<unknown, unknown>();
  // The SDK itself runs or denies a call whose approval is answered, so its result may be missing.
  const decided = new Set();
  const close = (path: string): void => {
    for (const id of decided) open.delete(id);
    closeBatch(open, path, report);
  };
  list(body.messages).forEach((message, index) => {
    const path = `messages.${index}`;
    if (!modelMessageSchema.safeParse(message).success) report(path, "not a ModelMessage");
    if (message.role !== "tool") close(path);
    const parts = blocksOf(message.content);
    if (parts.length === 0) report(path, "empty content");
    for (const part of parts) {
      const id = part.toolCallId;
      if (part.type === "text" && !part.providerOptions) checkText(part.text, path, report);
      if (part.type === "tool-approval-request") approvals.set(part.approvalId, id);
      if (part.type === "tool-approval-response") {
        if (!approvals.has(part.approvalId)) report(path, "an approval without its request");
        decided.add(approvals.get(part.approvalId));
      }
      if (part.type === "tool-call") {
        if (!matches(id, /./s)) report(path, "illegal id");
        checkUnique(ids, id, path, report);
        (part.providerExecuted ? serverCalls : open).add(id);
      }
      if (part.type === "tool-result" && !serverCalls.delete(id) && !(message.role === "tool" && open.delete(id))) {
        report(path, "a result without a call in the message before");
      }
    }
  });
  close("messages");
}
