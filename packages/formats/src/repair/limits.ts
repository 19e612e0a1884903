import { type CallPart, type ContentPart, isJsonObject, type OpaquePart, type Part } from "@runledger/events";
import type { Message, Prompt } from "../prompt.ts";
import type { RenderTarget } from "../target.ts";
import { argumentsText } from "./calls.ts";
import { describeOmitted, MediaGate, WRONG_PLACE } from "./media.ts";
import { boundedText, cleanText } from "./text.ts";

/** Room for the label that a renderer may put around a text. */
const LABEL_LENGTH = 32;
/** The most that escaping can multiply a length by. */
const ESCAPE_GROWTH = 7;

/** Whether a prompt's messages hold no stored media, so that none has to be loaded to render them. */
export function isAllWords({ messages }: Prompt): boolean {
  const hasMedia = ({ content }: { content: readonly Part[] }): boolean => content.some(({ type }) => type === "media");
  return !messages.some(
    (message) => hasMedia(message) || (message.role === "assistant" && message.results.some(hasMedia)),
  );
}

/** The prompt with a notice in place of any media or text that is over a limit, so renderers need not check. */
export function withinLimits(prompt: Prompt, { capabilities: limits, onOmitted, fragment }: RenderTarget): Prompt {
  const notice = (text: string): ContentPart => ({ type: "text", text: fragment?.asRecorded ? "" : text });
  const gate = new MediaGate(limits);
  const maxLength = (limits.maxTextLength ?? Number.POSITIVE_INFINITY) - LABEL_LENGTH;

  const limited = (part: ContentPart, takesMedia: boolean, ref?: string): ContentPart => {
    if (part.type === "text" || part.type === "opaque") {
      const reason = part.type === "opaque" && isImageBlock(part) ? gate.imageRefusal() : undefined;
      if (reason) {
        onOmitted?.({ ref, reason });
        return notice(`[An image is not shown: ${reason}.]`);
      }
      if (part.text === undefined || part.text.length * ESCAPE_GROWTH <= maxLength) return part;
      return { ...part, text: boundedText(cleanText(part.text), maxLength, ref) };
    }
    const reason = takesMedia ? gate.refusal(part) : WRONG_PLACE;
    if (!reason) return part;
    onOmitted?.({ ref, reason });
    return notice(describeOmitted(part, reason, ref));
  };

  const system = prompt.system.map((part) => limited(part, false));
  const messages = prompt.messages.map((message): Message => {
    if (message.role !== "assistant")
      return {
        ...message,
        content: message.content.map((part) => limited(part, message.role === "user", message.ref)),
      };
    const content = message.content.map((part) => {
      if (part.type === "call") return limitedCall(part, limits.maxArgumentLength);
      return part.type === "reasoning" ? part : limited(part, limits.answerMedia === true);
    });
    const results = message.results.map((result) => ({
      ...result,
      content: result.content.map((part) => limited(part, true, result.ref)),
    }));
    return { ...message, content, results };
  });
  return { ...prompt, system, messages };
}

/** An image that the provider holds counts towards the request's images like any other. */
function isImageBlock({ data }: OpaquePart): boolean {
  return isJsonObject(data) && (data.type === "image" || data.type === "input_image");
}

function limitedCall(call: CallPart, maxLength = Number.POSITIVE_INFINITY): CallPart {
  const { length } = call.arguments;
  if (length * ESCAPE_GROWTH + LABEL_LENGTH <= maxLength || argumentsText(call).length <= maxLength) return call;
  const words = `[Arguments of ${length} characters are not shown: they are too long to send.]`;
  return { ...call, arguments: call.freeform ? words : JSON.stringify({ omitted_arguments: words }) };
}
