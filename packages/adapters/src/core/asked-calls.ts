// A tool that many sessions share is told little about the model call that asked for it, and providers' call ids need
// not be unique. So the model's wrapper notes each call that it hands out, and the tool looks for its own among them.
import { hasRunningTools, inputText } from "@runledger/agent";
import { type CallPart, sha256 } from "@runledger/events";
import { objectsOf } from "@runledger/formats";
import { inputFingerprint } from "@runledger/projections";
import type { CallQuery, Session } from "@runledger/runtime";
import type { Scope } from "./scope.ts";

/** What a framework shows both to a model and to the tools that it calls. */
export interface Clues {
  /** An object that stays the same throughout a run. */
  run?: object;
  /** The {@link userTextHash} of the messages. */
  userText?: string;
}

/** The model call that asked for a tool. */
export interface Asker extends Clues {
  session: Session;
  scope?: Scope;
}

/** A call that may be the one that a tool means. */
export interface Candidate extends Asker {
  hasSameInput: boolean;
}

interface Answer {
  asker: Asker;
  calls: { name: string; id?: string; input: string }[];
}

/** An answer that is still streaming. */
export interface Stream {
  asker: Asker;
  /** Its events so far. They are turned into text only when a tool has to look at them. */
  events: unknown[];
  /** Resolves when it has ended, in whichever way. */
  done: Promise<unknown>;
}

/** An answer is replaced by its thread's next, so this bounds only the runs that are under way or ended on a call. */
const MAX_ANSWERS = 1024;

/** The calls in the last answer of each thread. It also keeps a session's state in memory between a run's steps. */
export class AskedCalls {
  readonly #answers = new Map<string, Answer>();
  /** Each with the text of the events that have been looked at. */
  readonly #streams = new Map<Stream, string>();

  note(asker: Asker, thread: string, parts: readonly CallPart[]): void {
    // A replay has the id of its source, whose calls it must not replace.
    const { id, uid, isReplay } = asker.session;
    const key = JSON.stringify([isReplay ? uid : id, thread]);
    this.#answers.delete(key);
    const calls = parts.map((part) => ({ name: part.name, id: part.id, input: inputFingerprint(part.arguments) }));
    if (calls.length > 0) this.#answers.set(key, { asker, calls });
    for (const oldest of this.#answers.keys())
      if (this.#answers.size > MAX_ANSWERS) this.#answers.delete(oldest);
      else break;
  }

  noteStream(stream: Stream): void {
    this.#streams.set(stream, "");
    void stream.done.then(() => this.#streams.delete(stream));
  }

  /** Whether no other session has an answer here. */
  areAllOf({ uid }: Session): boolean {
    return [...this.#answers.values(), ...this.#streams.keys()].every(({ asker }) => asker.session.uid === uid);
  }

  /** The calls with this id, or with this name where there is no id. */
  candidates({ name, id, input: parsed }: CallQuery, input: unknown = parsed): Candidate[] {
    const fingerprint = input === undefined ? undefined : inputFingerprint(inputText(input));
    return [...this.#answers.values()].flatMap(({ asker, calls }) =>
      calls
        .filter((call) => (id === undefined || call.id === undefined ? call.name === name : call.id === id))
        .map((call) => ({ ...asker, hasSameInput: call.input === fingerprint })),
    );
  }

  /** Of the streams whose asker passes `test`, those that have mentioned this call. */
  streamsWith(call: CallQuery, test: (asker: Asker) => boolean): Stream[] {
    return [...this.#streams].flatMap(([stream, before]) => {
      if (!test(stream.asker)) return [];
      const text = before + JSON.stringify(stream.events.splice(0));
      this.#streams.set(stream, text);
      return mentions(text, call) ? stream : [];
    });
  }

  /**
   * The session of the run that a request for `id` belongs to, if that run is under way: the request brings the result
   * of one of its calls, or it may come from inside one of its tools.
   */
  sessionOfRun(id: string, messages: unknown): Session | undefined {
    const answers = [...this.#answers.values()].filter(
      ({ asker: { session } }) => session.id === id && !session.isReplay,
    );
    // A caller may add a reminder after the result.
    const ending = answers.length > 0 && Array.isArray(messages) ? JSON.stringify(messages.slice(-2)) : "";
    return answers.findLast(
      ({ asker, calls }) =>
        hasRunningTools(asker.session.parts.writer.log) || calls.some((call) => mentions(ending, call)),
    )?.asker.session;
  }
}

/** Whether JSON in any dialect has the call's id as a value, or its name where it has no id. */
function mentions(json: string, { name, id }: Pick<CallQuery, "name" | "id">): boolean {
  return json.includes(JSON.stringify(id ?? name));
}

/** Identifies what the user has said in these messages, whether their content is text or parts. */
export function userTextHash(messages: unknown): string | undefined {
  const texts = objectsOf(messages)
    .filter(({ role }) => role === "user")
    .map(({ content }) =>
      typeof content === "string"
        ? content
        : objectsOf(content)
            .map(({ text }) => text)
            .join(""),
    );
  return texts.length > 0 ? sha256(texts.join("\0")) : undefined;
}
