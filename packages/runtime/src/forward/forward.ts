import { checkName, hasCode, isJsonObject, type JsonObject, RunledgerError } from "@runledger/events";
import { objectOf, unfittable } from "@runledger/formats";
import { untilAborted } from "../abort.ts";
import { configure } from "../configure.ts";
import type { Journal } from "../journal/journal.ts";
import { Credentials } from "../redaction/credentials.ts";
import { asStored } from "../sync/as-stored.ts";
import { withoutAnyErased, withoutErasedPrompt } from "../sync/erased.ts";
import { warnOfResent } from "../sync/erased-prompt.ts";
import { matchRequest } from "../sync/match.ts";
import { isErasedSince, type Recorded, recordRequest } from "../sync/record.ts";
import { type SentRequest, takeRequest } from "../sync/request.ts";
import { summaryQuote } from "../sync/summaries.ts";
import { findThread, MAIN_THREAD, noteRecent, openThread, threadName } from "../threads.ts";
import { Composer } from "./composer.ts";
import type { CallerExchange, Forwarded, ForwardOptions, Round } from "./options.ts";
import { answerAt, answerTo, handBack, refuseIfMovedOn, type StoredAnswer } from "./recorded.ts";
import { type Conversation, callRounds } from "./rounds.ts";
import { type Route, route, threadForId, unnamedThreads } from "./route.ts";
import { stepId } from "./steps.ts";
import { forwardUnfitted } from "./unfitted.ts";

/** Where requests that cannot be fitted go, if the session's own conversation is one that can. */
const UNFITTED_THREAD = "unfitted";
/** How many threads are asked for the summary that a client has made its new history of. */
const SUMMARY_THREADS = 4;

/** One request that a caller composed: it is recorded in the right thread, sent with the recorded edits, and answered. */
export class Forwarding {
  readonly #root: Journal;
  readonly #open: (journal: Journal) => Omit<Conversation, "name" | "journal">;
  readonly #exchange: CallerExchange;
  readonly #options: ForwardOptions;
  /** The id that the request is recorded under, if its caller gave one. */
  #stepId: string | undefined;
  /** Whether it has had the lease of a thread, and so may be recorded there. */
  #hasThread = false;

  constructor(
    root: Journal,
    open: (journal: Journal) => Omit<Conversation, "name" | "journal">,
    exchange: CallerExchange,
    options: ForwardOptions,
  ) {
    if (options.requestId !== undefined) checkName("request id", options.requestId);
    this.#root = root;
    this.#open = open;
    this.#exchange = exchange;
    this.#options = options;
  }

  async run(): Promise<Forwarded> {
    const { inFlight } = this.#root.live;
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
    // Requests that overlap may bring different credentials, so each gives its own to its thread once it has that.
    const body = new Credentials().hideInBody(dialect, given);
    let request: SentRequest | undefined;
    let malformed = "";
    try {
      request = takeRequest(dialect, body, root.engine.redactor);
    } catch (error) {
      if (!hasCode(error, "invalid_input")) throw error;
      malformed = root.engine.redactor.text("model.failed", error.message);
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
    // Its conversation has the prompt without what was erased, and is known by that.
    const routed = await withoutErasedPrompt(root, request);
    return this.#routed(routed, false).catch((error: unknown) => {
      // Only the lease tells that another process has begun a conversation, which this request need not be part of.
      if (this.#hasThread || !hasCode(error, "session_busy")) throw error;
      return this.#routed(routed, true);
    });
  }

  async #routed(request: SentRequest, isMainTaken: boolean): Promise<Forwarded> {
    for (;;) {
      // Choosing a thread and recording there are one step, or two new conversations would both take the empty one.
      const next = await this.#root.live.routing.run(() => this.#start(request, isMainTaken));
      if ("result" in next) return next.result;
      await untilAborted(next.wait, this.#exchange.signal);
    }
  }

  /** It is a hash of what the step goes on from, and so must not be made of anything erased. */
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
    const chosen = await route(this.#root, request, this.#options, this.#exchange, isMainTaken);
    const { live, engine, log } = chosen.thread;
    if (live.forwarding) return { wait: live.forwarding.done };
    chosen.thread.refuseIfCalling();
    return new Promise((resolve) => {
      const recorded = (): void => resolve({ result });
      const result: Promise<Forwarded> = engine.leases
        .during(log, () => this.#inThread(chosen, request, recorded))
        .finally(() => {
          live.forwarding = undefined;
          recorded();
        });
      live.forwarding = { signal, done: result.catch(() => undefined) };
    });
  }

  async #inThread({ thread: journal, forked }: Route, given: SentRequest, onRecorded: () => void): Promise<Forwarded> {
    this.#hasThread = true;
    const request = await asStored(journal, given);
    const { history, expectedSeq } = this.#options;
    const supplied = history === "new";
    const repeat = await this.#repeatIn(journal, onRecorded);
    if (repeat) return repeat;
    if (expectedSeq !== undefined) {
      await refuseIfMovedOn(journal, expectedSeq, request, async () => {
        const { aligner, matches } = await matchRequest(journal, request, supplied);
        return matches.length === aligner.sent.length;
      });
    }
    const name = await this.#enter(journal);
    const { guardedTools } = this.#root.live;
    const record = (): Promise<Recorded> =>
      journal.live.order.run("edit", () =>
        recordRequest(journal, request, {
          supplied,
          forwarded: true,
          aside: forked,
          isNew: (this.#options.requestId ?? expectedSeq) !== undefined,
          handoffs: this.#exchange.handoffs,
          droppedCalls: this.#exchange.droppedCalls,
          isGuarded: (tool) => guardedTools.has(tool) || guardedTools.has(undefined),
          summaryQuotes: () => this.#summaryQuotes(journal),
        }),
      );
    let recorded = await record();
    const step = recorded.handBack;
    onRecorded();
    const conversation = { ...this.#open(journal), journal, name };
    if (step !== undefined) return this.#resume(conversation, await answerAt(journal, step));

    const composer = new Composer(journal, recorded.request, recorded.entries, {
      async afterErasure() {
        if (!(await isErasedSince(journal, recorded.seq))) return undefined;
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
    return { ...answered, readTool: composer.readTool, seq: journal.log.seq, thread: name };
  }

  /** Gives a thread the request's credentials and its session's settings, and tells its name. */
  async #enter(journal: Journal): Promise<string> {
    const root = this.#root;
    const { dialect, body } = this.#exchange;
    const { live } = journal;
    live.credentials.hideInBody(dialect, objectOf(body));
    for (const secret of this.#options.secrets ?? []) live.credentials.add(secret);
    live.handedBack = undefined;
    const name = threadName(root, journal);
    if (name === MAIN_THREAD) return name;
    noteRecent(root.live.recentThreads, name);
    const { window, policy, readTool } = (await root.transcript()).view.config;
    await configure(journal, { window, policy, readTool });
    return name;
  }

  async #summaryQuotes(own: Journal): Promise<string[]> {
    const threads = [own];
    for await (const thread of unnamedThreads(this.#root, SUMMARY_THREADS)) threads.push(thread);
    const transcripts = await Promise.all(threads.map((thread) => thread.transcript()));
    return transcripts.flatMap(({ view }) => summaryQuote(view) ?? []);
  }

  /** Hands back a step of an unfinished turn, once its calls of Read are answered. */
  async #resume({ journal, read }: Conversation, answer: StoredAnswer): Promise<Forwarded> {
    for (const call of (await journal.transcript()).calls)
      if (call.seq === answer.event.seq && call.name === answer.readTool) await read(call);
    return this.#handBack(journal, answer, journal.log.seq);
  }

  async #repeatIn(journal: Journal | undefined, onFound?: () => void): Promise<Forwarded | undefined> {
    const answer = journal && this.#stepId !== undefined ? await answerTo(journal, this.#stepId) : undefined;
    if (!journal || !answer) return undefined;
    onFound?.();
    return this.#handBack(journal, answer, answer.event.seq);
  }

  async #handBack(journal: Journal, answer: StoredAnswer, seq: number): Promise<Forwarded> {
    const thread = threadName(this.#root, journal);
    if (thread !== MAIN_THREAD) noteRecent(this.#root.live.recentThreads, thread);
    journal.live.handedBack = answer.event.seq;
    for (const key of journal.live.claimed) if (key.startsWith(answer.event.id)) journal.live.claimed.delete(key);
    this.#exchange.onPosition?.({ seq, thread });
    return onlyRound(await handBack(journal, answer, this.#exchange), seq, thread);
  }

  /** `continues` if it goes on from an answer that the provider holds, so that it belongs to the conversation. */
  async #unfitted(body: JsonObject, reason: string, continues: boolean, request?: SentRequest): Promise<Forwarded> {
    const root = this.#root;
    const { thread, client, expectedSeq } = this.#options;
    const isAside = !continues && (await root.engine.fingerprints(root.log)).state.from !== undefined;
    const journal = await openThread(root, thread ?? (isAside ? UNFITTED_THREAD : (client?.thread ?? MAIN_THREAD)));
    if (expectedSeq !== undefined) await refuseIfMovedOn(journal, expectedSeq, request, async () => false);
    const name = await this.#enter(journal);
    const clean = request && (await withoutAnyErased(journal, request));
    if (clean !== request) warnOfResent(journal);
    const round = await forwardUnfitted(journal, name, this.#exchange, {
      reason,
      body: clean && clean !== request ? clean.body : body,
      isChanged: clean !== request,
      requestId: this.#stepId,
    });
    return onlyRound(round, journal.log.seq, name);
  }
}

function onlyRound(last: Round, seq: number, thread: string): Forwarded {
  return { rounds: [last], last, readTool: undefined, seq, thread };
}
