/** The long words of a text, such as paths and identifiers, which an agent can hardly write without having seen them. */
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
