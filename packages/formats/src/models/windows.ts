/**
 * Input windows in tokens. The first row that matches applies. Where a vendor's window includes room that is reserved
 * for output, that room is taken off; where a name has stood for models of several sizes, the smallest is given.
 */
const WINDOWS: readonly (readonly [model: RegExp, tokens: number | undefined])[] = [
  // These variants have far smaller windows than their families.
  [/realtime|transcribe|tts|live|image|embed|spark/, undefined],
  [/claude-(opus-4[-.][678]|sonnet-4[-.]6)(?!\d)|claude-(opus|sonnet|haiku|fable)-5/, 1_000_000],
  [/claude-([34]|(opus|sonnet|haiku)-4|mythos-5)/, 200_000],
  [/gpt-[56][\d.]*-chat|gpt-5\.3$|gpt-oss|gpt-4o|gpt-4-turbo|o1-(mini|preview)/, 128_000],
  [/gpt-5\.5(?!.*(mini|nano))/, 872_000],
  [/gpt-(5\.[46]|6)(?!.*(mini|nano))/, 922_000],
  [/gpt-5/, 272_000],
  [/gpt-4\.1/, 1_000_000],
  [/(^|\/)o[134](-|$)|codex-mini/, 200_000],
  [/gpt-3\.5-turbo(?!-instruct)/, 16_385],
  [/gpt-4(-0\d{3})?$/, 8192],
  [/gemini-(1\.5|2\.[05]|[34](\.\d)?)-(flash|pro|argon)/, 1_000_000],
  [/deepseek-(v4|flash)/, 1_000_000],
  [/deepseek-v3\.[12]/, 128_000],
  [/deepseek-(chat|reasoner)/, 64_000],
  [/grok-(4|code-fast)/, 256_000],
  [/grok-3/, 131_072],
  [/codestral-2508|(devstral|mistral-large)-2512|mistral-medium-3-5|mistral-small-2603/, 256_000],
];

/** The input window of a well-known model, under its own name or a router's or cloud's name for it. */
export function windowOf(model: string): number | undefined {
  const name = model.toLowerCase();
  return WINDOWS.find(([pattern]) => pattern.test(name))?.[1];
}
