/** A text's long words, such as paths and identifiers. An agent can hardly write one without having seen it. */
export function termsOf(text: string): string[] {
  return text.match(/[\w./-]{12}[\w./-]*/g) ?? [];
}

/** The values in a call's arguments, without the escapes of JSON, which would run into the words beside them. */
export function argumentTexts(json: string): string[] {
  const texts: string[] = [];
  try {
    JSON.parse(json, (_key, value: unknown) => {
      if (typeof value === "string") texts.push(value);
      return value;
    });
    return texts;
  } catch {
    return [json];
  }
}
