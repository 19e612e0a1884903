import { Lock } from "@runledger/events";
import { type ChangeReader, type NewRecord, type SessionInfo, sessionNotFound } from "@runledger/ledger";
import { STREAM } from "./layout.ts";
import { exists, type Intent, infoOf, intent, newLife, type Sessions, type Tail, untilWon } from "./sessions.ts";
import { EMPTY, inParallel, type Outgoing, parse, type Streams } from "./streams.ts";
import { Writer } from "./write.ts";

const PAGE_SESSIONS = 128;

const intentEvent = ({ uid, revision }: Tail): Outgoing => ({ type: "intent", data: { uid, revision } });

/**
 * Finds sessions by name, by parent and in order of uid. Only a session's own stream decides whether it exists and what
 * it is called. The index streams hold intents, which are written before the change and checked against the session's
 * stream when read. So a crash between the two writes leaves nothing visible and nothing to repair.
 */
export class Directory {
  readonly #sessions: Sessions;
  readonly #streams: Streams;
  /** The catalogue stream is in order of arrival. This caches its uids, sorted, and the revision to read on from. */
  #catalogue = { uids: [] as string[], next: 0 };
  readonly #listing = new Lock();

  constructor(sessions: Sessions) {
    this.#sessions = sessions;
    this.#streams = sessions.streams;
  }

  async create(info: SessionInfo, first: NewRecord): Promise<boolean> {
    const { uid, name, parent } = info;
    const writer = new Writer(this.#sessions);
    const outcome = await untilWon(uid, async () => {
      const tail = await this.#sessions.load(uid);
      if (exists(tail)) return "exists";
      if (!(await this.#claim(name, tail))) return "taken";
      await this.announce(tail, parent);
      // A process that retires the parent after this check finds our intent in `forks`, and settles it.
      if (parent && (await this.#sessions.load(parent.uid)).state?.name === undefined) {
        await this.#sessions.mark(tail, {});
        return "orphan";
      }
      const state = { ...newLife(tail, info), name };
      return (await writer.write({ ...tail, state }, [first], new Map(), { state })) ? "created" : undefined;
    });
    if (outcome === "taken" || outcome === "orphan") await writer.abandon();
    if (outcome === "orphan" && parent) throw sessionNotFound(parent.uid);
    return outcome === "created";
  }

  /** Writes the intent to create a session after `tail` to the catalogue, and to its parent's list of forks. */
  async announce(tail: Tail, parent: SessionInfo["parent"]): Promise<void> {
    const lists = parent ? [STREAM.catalogue, STREAM.forks(parent.uid)] : [STREAM.catalogue];
    await inParallel(lists, (list) => this.#streams.add(list, intentEvent(tail)));
  }

  setName(uid: string, name: string | undefined): Promise<boolean> {
    return untilWon(uid, async () => {
      const tail = await this.#sessions.existing(uid);
      if (tail.state.name === name) return true;
      if (name !== undefined && !(await this.#claim(name, tail))) return false;
      return (await this.#sessions.mark(tail, { state: { ...tail.state, name }, head: tail.head })) && true;
    });
  }

  async find(by: { name: string } | { uid: string }): Promise<SessionInfo | undefined> {
    const uid = "uid" in by ? by.uid : (await this.#lastClaim(by.name)).claim?.uid;
    const tail = uid === undefined ? undefined : await this.#sessions.load(uid);
    return tail && exists(tail) && ("uid" in by || tail.state.name === by.name) ? infoOf(tail) : undefined;
  }

  async forks(uid: string): Promise<SessionInfo[]> {
    const latest = new Map<string, Intent>();
    for await (const event of this.#streams.scan(STREAM.forks(uid))) {
      const each = parse(intent, event);
      if (each.revision >= (latest.get(each.uid)?.revision ?? EMPTY)) latest.set(each.uid, each);
    }
    const tails = await inParallel([...latest.values()], (each) => this.#sessions.settle(each));
    return tails.filter(exists).flatMap((tail) => (tail.state.parent?.uid === uid ? [infoOf(tail)] : []));
  }

  async list(afterUid: string): Promise<SessionInfo[]> {
    const uids = await this.#listing.run(() => this.#readCatalogue());
    const first = uids.findIndex((uid) => uid > afterUid);
    for (let at = first; at >= 0 && at < uids.length; at += PAGE_SESSIONS) {
      const tails = await inParallel(uids.slice(at, at + PAGE_SESSIONS), (uid) => this.#sessions.load(uid));
      const named = tails.filter(exists).filter(({ state }) => state.name !== undefined);
      if (named.length > 0) return named.map(infoOf);
    }
    return [];
  }

  /** Every session with its head, and the deleted ones too. */
  async changes({ deliver }: ChangeReader): Promise<void> {
    const uids = await this.#listing.run(() => this.#readCatalogue());
    for (let at = 0; at < uids.length; at += PAGE_SESSIONS) {
      const tails = await inParallel(uids.slice(at, at + PAGE_SESSIONS), (uid) => this.#sessions.load(uid));
      await deliver(
        tails.map(({ uid, state, head }) => ({ uid, seq: state?.name === undefined ? 0 : (head?.seq ?? 0) })),
      );
    }
  }

  /** Reserves the name for the append directly after `tail`. Returns `false` if another session has the name. */
  #claim(name: string, tail: Tail): Promise<boolean> {
    return untilWon(tail.uid, async () => {
      const { claim, revision } = await this.#lastClaim(name);
      if (claim && claim.uid !== tail.uid && (await this.#sessions.settle(claim)).state?.name === name) return false;
      // Keep this session's claim at a later revision. It means that the append after `tail` will fail anyway.
      if (claim?.uid === tail.uid && claim.revision >= tail.revision) return true;
      return (await this.#streams.appendAt(STREAM.name(name), revision, [intentEvent(tail)])) || undefined;
    });
  }

  async #lastClaim(name: string): Promise<{ claim?: Intent; revision: number }> {
    const last = await this.#streams.last(STREAM.name(name));
    return last ? { claim: parse(intent, last), revision: last.revision } : { revision: EMPTY };
  }

  async #readCatalogue(): Promise<readonly string[]> {
    const added: string[] = [];
    let { next } = this.#catalogue;
    for await (const event of this.#streams.scan(STREAM.catalogue, next)) {
      added.push(parse(intent, event).uid);
      next = event.revision + 1;
    }
    if (added.length > 0) {
      const sorted = this.#catalogue.uids.concat(added).sort();
      this.#catalogue = { uids: sorted.filter((uid, at) => uid !== sorted[at - 1]), next };
    }
    return this.#catalogue.uids;
  }
}
