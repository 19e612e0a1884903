import { InvalidEventError, type Payload, prepareEvent, RunledgerError } from "@runledger/events";
/** The settings in their stored form. It throws if one is invalid. */
export function checkSettings(settings: object): Payload<"session.configured"> {
  if (Object.keys(settings).length === 0) return {};
  try {
    return JSON.parse(prepareEvent({ type: "session.configured", payload: settings }, "options").text);
  } catch (error) {
    // The error should name the option that the caller gave, not the event that it became.
    if (!(error instanceof InvalidEventError)) throw error;
    throw new RunledgerError(
      "invalid_input",
      `Invalid ${error.path.replace("options.payload.", "")}: ${error.problem}.`,
    );
  }
}
