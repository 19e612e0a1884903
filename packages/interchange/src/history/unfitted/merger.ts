import { type Blobs, type ContentPart, type EventOf, type Payload, partsOf } from "@runledger/events";
import { messageFingerprint } from "@runledger/projections";
import type { Message } from "@runledger/runtime";
import type { Omissions } from "../../outcome.ts";
import { type Body, isReference, readBody, type Sent } from "./body.ts";
import { callsFor, type Heard, heardOf, keyOf, sinceSharedAnswer } from "./heard.ts";

type Request = EventOf<"model.requested">;

/** The system prompt and the tools that requests brought, by each request's seq. */
export type Settings = Map<number, Pick<Payload<"session.configured">, "system" | "tools">>;

/** What was removed, and may have a copy in a request's body. */
export interface Withheld {
  /** The keys of the messages that are excluded, here or in the session that a thread belongs to. */
  keys: ReadonlySet<string>;
  /** Whether a system prompt was erased after the request was stored. */
  hasPrompt(request: Request): boolean;
  /** The same for a message of the session that a thread belongs to. */
  hasMessage(request: Request): boolean;
}

const TYPES = { user: "user.message", system: "system.message", assistant: "model.responded" } as const;

/** Takes a session's messages and unfitted requests in order, and makes messages of what is new in each request. */
export class Merger {
  readonly messages: Message[] = [];
  readonly settings: Settings = new Map();
  readonly blobs: Blobs = new Map();
  readonly #heard: Heard[] = [];
  readonly #withheld: Withheld;
  readonly #omissions: Omissions;
  /** The calls that have a result, as `eventId index`. */
  readonly #answered = new Set<string>();
  readonly #withChoices = new Set<number | undefined>();
  #prompt: ContentPart[] = [];

  constructor(withheld: Withheld, results: readonly Message[], omissions: Omissions) {
    this.#withheld = withheld;
    this.#omissions = omissions;
    for (const { type, erased, payload } of results)
      if (type === "tool.finished" && payload.call && (erased || payload.outcome !== "unknown"))
        this.#answered.add(`${payload.call.eventId} ${payload.call.index}`);
  }

  /** One that is not listed is only remembered, so that no request brings it back. */
  addMessage(given: Message, isListed: boolean): void {
    // A copy, since an answer may be replaced with the one that its caller chose.
    const message = { ...given };
    if (isListed) this.messages.push(message);
    // A call's result is known by its call.
    if (message.type === "tool.finished" && message.payload.call) return;
    const hasChoices = message.type === "model.responded" && this.#withChoices.has(message.payload.request);
    this.#heard.push({ ...heardOf(message, !isListed), hasChoices });
  }

  setPrompt(system: string | ContentPart[]): void {
    this.#prompt = partsOf(system);
  }

  addRequest(request: Request): void {
    if (request.erased) {
      this.#heard.push({ role: "user", isRemoved: true });
      this.#omissions.add("erased message");
      return;
    }
    const body = readBody(request, this.blobs);
    if (body?.hasChoices) this.#withChoices.add(request.seq);
    const shared = body && sinceSharedAnswer(this.#heard, body);
    const hasPrompt = body && !this.#withheld.hasPrompt(request);
    if (hasPrompt) this.#configure(request, body);
    const mayHoldErased =
      shared?.since.some(({ role, key }) => key === undefined && role !== "assistant") ||
      (!body?.isChained && this.#withheld.hasMessage(request));
    if (shared && !mayHoldErased) this.#addNew(request, body, shared.sent, shared.since);
    if (!hasPrompt || mayHoldErased) this.#omissions.add("unfitted request");
  }

  #configure(request: Request, { instructions, opening, tools, isChained }: Body): void {
    const known = new Set(this.#prompt.map((part) => messageFingerprint("system", [part])));
    const isNew = (part: ContentPart): boolean => !known.has(messageFingerprint("system", [part]));
    let system = [...instructions, ...opening];
    if (isChained && this.#heard.some(({ role }) => role === "assistant")) {
      // Its history opens in the middle of the conversation, so a system message there does not replace the prompt.
      system = instructions.some(isNew) ? instructions : [];
      const content = opening.filter(isNew);
      const key = keyOf("system", content);
      const isRepeat = this.#heard.findLast(({ role }) => role === "system")?.key === key;
      if (content.length > 0 && !isRepeat && !this.#withheld.keys.has(key))
        this.#say(request, { role: "system", content });
    }
    if (system.length > 0) this.#prompt = system;
    this.settings.set(request.seq, { ...(system.length > 0 && { system }), ...(tools && { tools }) });
  }

  #addNew(request: Request, { isChained }: Body, sent: readonly Sent[], since: readonly Heard[]): void {
    const start = this.messages.length;
    const paired = new Set<string>();
    const hasErasedAnswer = since.some(({ key }) => key === undefined);
    let next = 0;
    for (const message of sent.filter((each) => !isReference(each))) {
      const key = keyOf(message.role, message.content);
      // A chained request repeats nothing, so the same words in it are a new message.
      const isExcluded = !isChained && this.#withheld.keys.has(key);
      if (message.role === "tool" && this.#addResult(request, message, paired, isExcluded)) continue;
      const isRepeating = this.messages.length === start;
      const at = isRepeating ? since.findIndex((each, index) => index >= next && each.key === key) : -1;
      const inItsPlace = isRepeating && next > 0 ? since[next] : undefined;
      if (at !== -1) {
        next = at + 1;
        // A question that is asked again after others must stand before its new answer too.
        const isAskedAgain = message === sent.at(-1) && since.findLast(({ role }) => role !== "assistant")?.key !== key;
        if (isAskedAgain && !since[at]?.isRemoved) this.#say(request, message);
      } else if (message.role === "assistant" && inItsPlace?.role === "assistant") {
        next++;
        if (!isExcluded) this.#choose(inItsPlace, message);
      } else if (isExcluded || (message.role === "assistant" && hasErasedAnswer)) {
        // It is remembered, so that its results are left out with it.
        if (message.role === "assistant") this.#say(request, message, false);
      } else this.#say(request, message);
    }
  }

  /** Puts the answer that a caller went on with in the place of the first choice, so that its results have their calls. */
  #choose(heard: Heard, { content, native }: Sent): void {
    const { message, hasChoices, isRemoved } = heard;
    if (!hasChoices || isRemoved || message?.type !== "model.responded") return;
    if ([...this.#answered].some((call) => call.startsWith(message.id))) return;
    message.payload = { ...message.payload, content, native };
    heard.key = keyOf("assistant", content);
  }

  /** Tells whether the result is dealt with. It is not if it answers no call at all. */
  #addResult(request: Request, result: Sent, paired: Set<string>, isExcluded: boolean): boolean {
    for (const call of callsFor(this.#heard, result)) {
      const name = `${call.eventId} ${call.index}`;
      if (paired.has(name)) continue;
      paired.add(name);
      if (!this.#answered.has(name) && !isExcluded) this.addMessage(this.#messageOf(request, result, call), true);
      this.#answered.add(name);
      return true;
    }
    // An erased answer's calls have lost their ids.
    const mayBeRemoved = this.#heard.some(({ role, isRemoved }) => role === "assistant" && isRemoved);
    if (mayBeRemoved) this.#omissions.add("result of a removed call");
    return mayBeRemoved;
  }

  #say(request: Request, sent: Sent, isListed = true): void {
    this.addMessage(this.#messageOf(request, sent), isListed);
  }

  #messageOf(request: Request, sent: Sent, call: Payload<"tool.finished">["call"] = null): Message {
    const { role, content, native, name, outcome } = sent;
    return {
      ...request,
      id: `${request.id}/${this.#heard.length}/${this.messages.length}`,
      type: role === "tool" ? "tool.finished" : TYPES[role],
      payload: { content, native, ...(role === "tool" && { call, name, outcome }) },
    } as Message;
  }
}
