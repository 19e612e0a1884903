/**
 * A call's arguments, a field to a line, with a text of several lines indented below its name. They are left as they
 * are if no text has several lines, or if parsing would change or hide any of them.
 */
export function readableArguments(text: string): string {
  if (!text.includes("\\n")) return text;
  try {
    const fields: unknown = JSON.parse(text);
    if (!text.startsWith("{") || JSON.stringify(fields) !== text) return text;
    const lines = Object.entries(fields as object).map(([name, value]) => {
      const isLong = typeof value === "string" && value.includes("\n");
      return `${JSON.stringify(name)}:${isLong ? `\n${value}`.replaceAll("\n", "\n│ ") : ` ${JSON.stringify(value)}`}`;
    });
    return lines.join("\n");
  } catch {
    return text;
  }
}
