const SECRET_NAME = /auth(orization|entication)?\b|key|token|secret|cookie|signature/i;

/** The credentials among headers or query parameters. A provider's error may repeat one without its scheme. */
export function secretsIn(entries: readonly [name: string, value: string | undefined][]): string[] {
  return entries.flatMap(([name, value]) =>
    value && SECRET_NAME.test(name) && !/^idempotency/i.test(name) ? [value.replace(/^(Bearer|Basic) +/i, "")] : [],
  );
}
