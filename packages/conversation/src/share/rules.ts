import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";

/** Where a secret is in a text, as `[from, to)`, and of what kind it is. */
export interface Finding {
  from: number;
  to: number;
  kind: string;
}

export type Scanner = (text: string) => Finding[];

/**
 * Shapes that secretlint's preset misses, or finds only in part. Where a pattern has a group, only that is the secret.
 * Each repetition is bounded or follows a fixed prefix, so that no text takes quadratic time.
 */
const EXTRA_RULES: [kind: string, pattern: RegExp][] = [
  ["openai", /\bsk-(?:proj|svcacct|admin)-[\w-]{40,}/dg],
  ["anthropic", /\bsk-ant-[a-z]+\d\d-[\w-]{40,}/dg],
  ["api key", /\bsk-(?:or-v1-)?[A-Za-z0-9]{32,}/dg],
  ["google", /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w.-]{50,})/dg],
  ["stripe", /\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}/dg],
  ["aws", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/dg],
  ["aws", /(?:secret_?access_?key|aws_?session_?token|"SessionToken)["'\s:=>]{1,12}([A-Za-z0-9/+=]{40,})/dgi],
  ["gitlab", /\bglpat-[\w-]{20,}/dg],
  ["hugging face", /\bhf_[A-Za-z]{34}\b/dg],
  ["groq", /\bgsk_[A-Za-z0-9]{52}\b/dg],
  ["jwt", /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/dg],
  ["token", /\bauthorization["'\s:=]{1,8}(?:bearer|basic|token) +([\w.~+/=-]{20,})/dgi],
  // In a connection string. A variable or a placeholder in its place is left.
  ["password", /:\/\/[^\s:/"']{0,200}:(?![<{]|\$[{(]|(?:\$[A-Z_]+|\*+|%s)@|\d+[?#])([^\s/"']{1,200})@(?=[\w[])/dg],
  ["password", /[;?&](?:password|pwd|AccountKey|SharedAccessKey)=(?![<{$[])([^\s;&"'\\]{4,200})/dgi],
  // A tool may have numbered the lines of a key, or cut off its end.
  [
    "private key",
    /-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^"]{0,160}?[A-Za-z0-9+/=]{40,})(?:[^A-Za-z]{1,24}?[A-Za-z0-9+/=]{40,}){0,400}(?:[^"]{0,120}?-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?/dg,
  ],
];

/**
 * `filter-comments` lets a comment in the text switch the other rules off. `aws` reports the wrong range, which would
 * leave the end of a key in view, and the two for URLs take the host and what follows it too. {@link EXTRA_RULES}
 * stand in for those.
 */
const UNUSED_RULES = ["filter-comments", "aws", "basicauth", "database-connection-string"];

/** Loads the rule set. Its rules are run directly: secretlint's engine keeps a profile of every text that it is given. */
export async function loadScanner(): Promise<Scanner> {
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  let found: Finding[] = [];
  const handlers = rules.flatMap((rule) => {
    const kind = rule.meta.id.replace("@secretlint/secretlint-rule-", "");
    if (UNUSED_RULES.includes(kind)) return [];
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (id, data) => ({ message: "", messageId: String(id), data }),
      report: ({ range: [from, to] }) => void found.push({ from, to, kind: kind.replace("privatekey", "private key") }),
      ignore: () => {},
    };
    return rule.create(context, {});
  });
  return (text) => {
    found = [];
    // The rules for text read no more of a source than this, and report before they return.
    const source = { content: text, contentType: "text", ext: ".txt", filePath: "text.txt" } as SecretLintSourceCode;
    for (const handler of handlers) void handler.file?.(source);
    for (const [kind, pattern] of EXTRA_RULES) {
      for (const { indices } of text.matchAll(pattern)) {
        const [from, to] = indices?.at(-1) ?? [0, 0];
        found.push({ from, to, kind });
      }
    }
    return found;
  };
}
