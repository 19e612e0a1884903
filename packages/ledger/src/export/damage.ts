import { quote, RunledgerError } from "@runledger/events";

/** An export is cut or altered. `seq` is its first bad event, or the first that it lacks. */
export class ExportDamagedError extends RunledgerError {
  override name = "ExportDamagedError";
  readonly seq: number;
  /** The id of the thread that `seq` counts in. Absent for the session's own events. */
  readonly thread: string | undefined;

  constructor(label: string, seq: number, problem: string, thread?: string) {
    const where = `seq ${seq}${thread === undefined ? "" : ` of thread ${quote(thread)}`}`;
    super("export_damaged", `${label} is damaged at ${where}: ${problem}. Get the export again from its source.`);
    this.seq = seq;
    this.thread = thread;
  }
}
