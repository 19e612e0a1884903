import { configure, refuseIfCalling } from "@runledger/agent";
import { Credentials, findThread, MAIN_THREAD, type SessionWriter, threadName, untilAborted } from "@runledger/engine";
import { checkName, hasCode, isJsonObject, type JsonObject, RunledgerError } from "@runledger/events";
import { objectOf, unfittable } from "@runledger/formats";
import { traceRequest } from "@runledger/telemetry";
import { asStored } from "../history/as-stored.ts";
import { withoutAnyErased, withoutErasedPrompt } from "../history/erased.ts";
import { matchRequest } from "../history/match.ts";
import { isErasedSince, type Recorded, recordRequest } from "../history/record.ts";
import { type SentRequest, takeRequest } from "../history/request.ts";
import { summaryQuote } from "../history/summaries.ts";
import { noteRecent, requestState } from "../state.ts";
import { type ChosenThread, chooseThread } from "../threads/choose.ts";
import { type Fork, Threads, threadForId } from "../threads/threads.ts";
import { Composer } from "./composer.ts";
import type { CallerExchange, Forwarded, ForwardOptions, Round } from "./options.ts";
import { answerAt, answerTo, handBack, refuseIfMovedOn, type StoredAnswer } from "./recorded.ts";
import { type Conversation, callRounds } from "./rounds.ts";
import { latestResults, stepId } from "./steps.ts";
import { forwardUnfitted } from "./unfitted.ts";

/** Where requests that cannot be fitted go, if the session's own conversation is one that can. */
const UNFITTED_THREAD = "unfitted";
/** How many threads are searched for the summary that a client has replaced its history with. */
const SUMMARY_THREADS = 4;

/** What forwarding needs from the session that a request came to. */
export interface ForwardPort {
  fork: Fork;
  /** The planner and the Read tool for one of its threads. */
  open(thread: SessionWriter): Pick<Conversation, "planner" | "read">;
}

/** One request that a caller composed: it is recorded in the right thread, sent with the recorded edits, and answered. */
export class Forwarding {
  readonly #root: SessionWriter;
  readonly #threads: Threads;
  readonly #open: ForwardPort["open"];
  readonly #exchange: CallerExchange;
  readonly #options: ForwardOptions;
  /** The id that the request is recorded under, if its caller gave one. */
  #stepId: string | undefined;
  /** Whether it has had the lease of a thread, and so may be recorded there. */
  #hasThread = false;

  constructor(root: SessionWriter, { fork, open }: ForwardPort, exchange: CallerExchange, options: ForwardOptions) {
    if (options.requestId !== undefined) checkName("request id", options.requestId);
    this.#root = root;
    this.#threads = new Threads(root, fork);
    this.#open = open;
    this.#exchange = exchange;
    this.#options = options;
  }

  async run(): Promise<Forwarded> {
    const { inFlight } = requestState(this.#root.log);
    const { requestId } = this.#options;
    const key = requestId ?? this;
    // A repeat waits for the answer that it is to get.
    for (let first = inFlight.get(key); first; first = inFlight.get(key))
      await untilAborted(first, this.#exchange.signal);
    const running = this.#forward().finally(() => inFlight.delete(key));
    inFlight.set(
      key,
      running.catch(() => undefined),
    );
    return running;
  }

  async #forward(): Promise<Forwarded> {
    const root = this.#root;
    const { dialect, body: given, signal } = this.#exchange;
    signal?.throwIfAborted();
    if (!isJsonObject(given)) throw new RunledgerError("invalid_input", "The request's body must be a JSON object.");
    // Only placeholders are needed here. The thread gets the real credentials later, since overlapping requests may
    // differ in them.
    const body = new Credentials().hideInBody(dialect, given);
    let request: SentRequest | undefined;
    let malformed = "";
    try {
      request = takeRequest(dialect, body, root.redactor);
    } catch (error) {
      if (!hasCode(error, "invalid_input")) throw error;
      malformed = root.redactor.text("model.failed", error.message);
    }
    const { requestId, thread = MAIN_THREAD } = this.#options;
    this.#stepId = requestId && (await this.#idOfStep(requestId, request));
    for (const name of requestId === undefined ? [] : [thread, threadForId(requestId), UNFITTED_THREAD]) {
      const repeat = await this.#repeatIn(await findThread(root, name));
      if (repeat) return repeat;
    }

    const cause = unfittable(dialect, body);
    const reason = this.#exchange.unfitted ?? cause?.field;
    if (reason !== undefined) return this.#unfitted(body, reason, cause?.serverHistory ?? true, request);
    if (!request) return this.#unfitted(body, malformed, false);
    // The conversation's recorded prompt lacks what was erased, so the request must lack it too before they are
    // compared.
    const routed = await withoutErasedPrompt(root, request);
    return this.#routed(routed, false).catch((error: unknown) => {
      // Another process holds the main conversation's lease. This request may be a separate conversation, so it chooses
      // again.
      if (this.#hasThread || !hasCode(error, "session_busy")) throw error;
      return this.#routed(routed, true);
    });
  }

  async #routed(request: SentRequest, isMainTaken: boolean): Promise<Forwarded> {
    for (;;) {
      // Choosing a thread and recording there are one step, or two new conversations would both take the empty one.
      const next = await requestState(this.#root.log).choosing.run(() => this.#start(request, isMainTaken));
      if ("result" in next) return next.result;
      await untilAborted(next.wait, this.#exchange.signal);
    }
  }

  /** The id to record this step under. It includes a hash of the messages, so erased text is taken out first. */
  async #idOfStep(requestId: string, request: SentRequest | undefined): Promise<string> {
    const { step } = this.#exchange;
    const clean = request && (await withoutAnyErased(this.#root, request));
    const said = step && clean !== request ? clean?.units.map(({ fingerprint }) => fingerprint).join() : step;
    return stepId(requestId, clean, said);
  }

  /** Resolves once the request is recorded, with its result to come. If its thread is in use, it gives what to wait for. */
  async #start(
    request: SentRequest,
    isMainTaken: boolean,
  ): Promise<{ result: Promise<Forwarded> } | { wait: Promise<unknown> }> {
    const { signal } = this.#exchange;
    signal?.throwIfAborted();
    const chosen = await chooseThread(this.#threads, request, this.#options, this.#exchange, isMainTaken);
    const state = requestState(chosen.thread.log);
    if (state.forwarding) return { wait: state.forwarding.done };
    refuseIfCalling(chosen.thread.log);
    return new Promise((resolve) => {
      const recorded = (): void => resolve({ result });
      const result: Promise<Forwarded> = chosen.thread
        .withLease(() => this.#inThread(chosen, request, recorded))
        .finally(() => {
          state.forwarding = undefined;
          recorded();
        });
      state.forwarding = { signal, done: result.catch(() => undefined) };
    });
  }

  async #inThread(
    { thread: writer, forked }: ChosenThread,
    given: SentRequest,
    onRecorded: () => void,
  ): Promise<Forwarded> {
    this.#hasThread = true;
    const request = await asStored(writer, given);
    const { history, expectedSeq, messageId } = this.#options;
    const supplied = history === "new";
    // At a run's later steps the id has had its message, and the last user message may be a note or a tool's image.
    const isSpent = messageId && latestResults(request).length > 0 && (await writer.messageSeqs(messageId)).length > 0;
    const ids = { items: this.#exchange.messageIds, last: isSpent ? undefined : messageId };
    const repeat = await this.#repeatIn(writer, onRecorded);
    if (repeat) return repeat;
    if (expectedSeq !== undefined) {
      const repeats = async (): Promise<boolean> => {
        const { aligner, matches } = await matchRequest(writer, request, supplied, ids);
        return matches.length === aligner.sent.length;
      };
      await refuseIfMovedOn(writer, expectedSeq, request, repeats);
    }
    const name = await this.#enter(writer);
    const { guardedTools } = requestState(this.#root.log);
    const record = (): Promise<Recorded> =>
      writer.queue.run("edit", () =>
        recordRequest(writer, request, {
          supplied,
          forwarded: true,
          ids,
          aside: forked,
          isNew: (this.#options.requestId ?? expectedSeq) !== undefined,
          handoffs: this.#exchange.handoffs,
          droppedCalls: this.#exchange.droppedCalls,
          isGuarded: (tool) => guardedTools.has(tool) || guardedTools.has(undefined),
          summaryQuotes: () => this.#summaryQuotes(writer),
        }),
      );
    let recorded = await record();
    const step = recorded.handBack;
    onRecorded();
    const conversation = { ...this.#open(writer), writer, name };
    if (step !== undefined) return this.#resume(conversation, await answerAt(writer, step));

    const composer = new Composer(writer, recorded.request, recorded.entries, {
      async afterErasure() {
        if (!(await isErasedSince(writer, recorded.seq))) return undefined;
        recorded = await record();
        if (recorded.handBack === undefined) return recorded;
        throw new RunledgerError("fenced", "Another process has gone on with this turn. Send the request again.");
      },
      supplied,
      requestId: this.#stepId,
      cache: this.#exchange.cache,
    });
    const params = { ...request.params, ...this.#exchange.params };
    const answered = await callRounds(conversation, this.#exchange, composer, params, this.#options);
    return { ...answered, readTool: composer.readTool, seq: writer.log.seq, thread: name };
  }

  /** Gives a thread the request's credentials and its session's settings, and tells its name. */
  async #enter(writer: SessionWriter): Promise<string> {
    const root = this.#root;
    const { dialect, body } = this.#exchange;
    writer.credentials.hideInBody(dialect, objectOf(body));
    for (const secret of this.#options.secrets ?? []) writer.credentials.add(secret);
    requestState(writer.log).handedBack = undefined;
    const name = threadName(root, writer);
    if (name === MAIN_THREAD) return name;
    noteRecent(requestState(root.log).recentThreads, name);
    const { window, policy, readTool } = (await root.transcript()).view.config;
    await configure(writer, { window, policy, readTool });
    return name;
  }

  async #summaryQuotes(own: SessionWriter): Promise<string[]> {
    const threads = [own];
    for await (const thread of this.#threads.unnamed(SUMMARY_THREADS)) threads.push(thread);
    const transcripts = await Promise.all(threads.map((thread) => thread.transcript()));
    return transcripts.flatMap(({ view }) => summaryQuote(view) ?? []);
  }

  /** Hands back a step of an unfinished turn, once its calls of Read are answered. */
  async #resume({ writer, read }: Conversation, answer: StoredAnswer): Promise<Forwarded> {
    for (const call of (await writer.transcript()).calls)
      if (call.seq === answer.event.seq && call.name === answer.readTool) await read(call);
    return this.#handBack(writer, answer, writer.log.seq);
  }

  async #repeatIn(writer: SessionWriter | undefined, onFound?: () => void): Promise<Forwarded | undefined> {
    const answer = writer && this.#stepId !== undefined ? await answerTo(writer, this.#stepId) : undefined;
    if (!writer || !answer) return undefined;
    onFound?.();
    return this.#handBack(writer, answer, answer.event.seq);
  }

  async #handBack(writer: SessionWriter, answer: StoredAnswer, seq: number): Promise<Forwarded> {
    const thread = threadName(this.#root, writer);
    if (thread !== MAIN_THREAD) noteRecent(requestState(this.#root.log).recentThreads, thread);
    const state = requestState(writer.log);
    state.handedBack = answer.event.seq;
    for (const key of state.claimed) if (key.startsWith(answer.event.id)) state.claimed.delete(key);
    this.#exchange.onPosition?.({ seq, thread });
    return onlyRound(await handBack(writer, answer, this.#exchange), seq, thread);
  }

  /** `continues` if it goes on from an answer that the provider holds, so that it belongs to the conversation. */
  async #unfitted(body: JsonObject, reason: string, continues: boolean, request?: SentRequest): Promise<Forwarded> {
    const root = this.#root;
    const { thread, client, expectedSeq } = this.#options;
    const isAside = !continues && (await root.fingerprints()).state.from !== undefined;
    const writer = await this.#threads.open(thread ?? (isAside ? UNFITTED_THREAD : (client?.thread ?? MAIN_THREAD)));
    if (expectedSeq !== undefined) await refuseIfMovedOn(writer, expectedSeq, request, async () => false);
    const name = await this.#enter(writer);
    const unfitted = { reason, body, request, requestId: this.#stepId, answerId: this.#options.answerId };
    const round = await traceRequest(writer, (span) => forwardUnfitted(writer, name, this.#exchange, unfitted, span));
    return onlyRound(round, writer.log.seq, name);
  }
}

function onlyRound(last: Round, seq: number, thread: string): Forwarded {
  return { rounds: [last], last, readTool: undefined, seq, thread };
}
