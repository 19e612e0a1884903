/** A line of the log. It holds no header, query or body, since any of those can hold a key or a payload. */
export interface LogEntry {
  level: "info" | "warning" | "error";
  event: string;
  [field: string]: string | number | undefined;
}
