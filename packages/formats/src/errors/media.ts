import type { Evidence } from "./evidence.ts";
import type { Verdict } from "./failure.ts";

const MEDIA = "(?:image|vision|multi-?modal|audio|video|pdf|file|document)";

const NOT_TAKEN = new RegExp(
  [
    `(?:do(?:es)? ?n[o']t|endpoints found that) support (?:the )?['"\`]?${MEDIA}(?:s|_url|_input)?\\b`,
    `${MEDIA}(?:s|_url)?(?: (?:input|content)s?)? (?:is |are )?(?:not (?:supported|enabled)|only supported by)`,
    "unknown variant `(?:image_url|input_image|input_audio|file)`",
    `unsupported content type:? ['"\`]?${MEDIA}`,
    "not a (?:multi-?modal|vision) model",
    "missing data required for image input",
    "at most 0 (?:image|audio|video)",
  ].join("|"),
  "i",
);

const UNREADABLE_CODES =
  /^(invalid_image\w*|image_parse_error|invalid_base64\w*|unsupported_(image|file)\w*|empty_image_file|failed_to_download_image)$/m;
const UNREADABLE = new RegExp(
  [
    `(?:could not|cannot|can't|unable to|failed to) (?:process|decode|load|read|parse|identify|download|fetch) (?:the |input |provided )*${MEDIA}`,
    "(?:invalid|unsupported|corrupt(?:ed)?|truncated) (?:base64[ -])?(?:image|audio|video|pdf|file data|mime ?type|media[ _]type)",
    `${MEDIA} (?:specified |data |file )?(?:is|was) (?:not valid|invalid|corrupt|truncated|password protected)`,
    "does not represent a valid image|image does not match the provided media type|image appears to be|image cannot be empty",
    "image: unknown format|permission to access the file",
    "source\\.base64\\.(?:media_type|data)|the document has no pages|maximum of \\d+ pdf pages",
    "(?:error|timeout) while downloading|cannot fetch content from the provided url|when fetching image",
  ].join("|"),
  "i",
);

/** The model takes no media of some kind. Local servers say so with a 500. */
export function mediaNotTaken({ text }: Evidence): Verdict | undefined {
  const words = NOT_TAKEN.exec(text)?.[0];
  if (words === undefined) return undefined;
  const kind = /audio/i.test(words) ? "audio" : /video/i.test(words) ? "video" : undefined;
  return { kind: "media", mediaKind: kind ?? (/pdf|file|document/i.test(words) ? "file" : "image") };
}

/** One piece of media cannot be fetched or decoded. */
export function unreadableMedia({ status = 0, codes, text }: Evidence): Verdict | undefined {
  // A failing server also reports that it cannot read things, so most 5xx errors are not blamed on the media.
  if (status > 500 || (status === 500 && !/image/i.test(text))) return undefined;
  return UNREADABLE_CODES.test(codes) || UNREADABLE.test(text) ? { kind: "media" } : undefined;
}
