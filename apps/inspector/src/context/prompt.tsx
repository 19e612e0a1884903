import { type ReactNode, useEffect, useState } from "react";
import { type Pages, usePages, useRead } from "../data/queries.ts";
import type { PromptView } from "../data/types.ts";
import { change, changedHref, useRoute } from "../shell/route.ts";
import { Badge, Facts, SeqLink, type Tone } from "../ui/bits.tsx";
import { count, dateTime, json, number } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Await, Empty, More } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Blocks } from "./blocks.tsx";

const MODES = { changes: "What changed", all: "Whole context", body: "Provider body" };
type RequestFailure = NonNullable<PromptView["failure"]>;
type Mode = keyof typeof MODES;
const MAX_UNASKED_PAGES = 20;

const CHECKS: Record<PromptView["check"], { tone: Tone; label: string; note?: string }> = {
  verified: { tone: "good", label: "✓ matches its recorded hash" },
  reconstructed: {
    tone: "warn",
    label: "reconstructed",
    note: "No request was recorded for this answer. This is the conversation before it, as runledger would render it; what was really sent may have differed.",
  },
  erased: { tone: "warn", label: "no longer reproducible" },
  mismatch: { tone: "bad", label: "✕ differs from its recorded hash" },
  unchecked: { tone: "warn", label: "not checked" },
};

export function usePrompt(id: string, seq: number): Pages<PromptView> {
  const mode = useMode();
  // A first request or a summary request has nothing to differ from, so it is shown whole.
  const [uncompared, setUncompared] = useState<number>();
  const show = mode === "all" || uncompared === seq ? "all" : "changes";
  const next = ({ nextOffset }: PromptView) => ({ offset: nextOffset });
  const query = usePages(id, `inspect/prompts/${seq}`, { show }, next, { keep: true });
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = query;
  // Removed blocks are collapsed, so a page that ends among them has not yet reached what is new.
  const pages = data?.pages ?? [];
  if (pages[0] && !pages[0].difference && !query.isPlaceholderData && uncompared !== seq) setUncompared(seq);
  const readsOn = pages.length < MAX_UNASKED_PAGES && pages.at(-1)?.blocks.at(-1)?.change === "removed";
  useEffect(() => {
    if (readsOn && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [readsOn, hasNextPage, isFetching, isError, fetchNextPage]);
  return query;
}

function useMode(): Mode {
  const { show } = useRoute().params;
  return show === "all" || show === "body" ? show : "changes";
}

function Step({ to, children }: { to: number | undefined; children: ReactNode }): ReactNode {
  // A disabled button would drop the focus at either end.
  return (
    <button type="button" aria-disabled={to === undefined} onClick={() => to !== undefined && change({ seq: to })}>
      {children}
    </button>
  );
}

function Body({ id, seq }: { id: string; seq: number }): ReactNode {
  const query = useRead<unknown>(id, `requests/${seq}`, {}, { settled: true });
  return (
    <Await query={query}>
      {(body) => (
        <>
          <p className="prompt-note">
            Rendered again from the ledger, checked against the recorded hash, and indented.
          </p>
          <div className="inset">
            <Passage key={seq} text={json(body)} lines={400} code />
          </div>
        </>
      )}
    </Await>
  );
}

function Unchanged({ prompt: { difference, previous, tokens } }: { prompt: PromptView }): ReactNode {
  if (!difference)
    return <p className="prompt-note">There is no request to compare this with, so it is shown whole.</p>;
  const { added, changed, removed, sharedBlocks, sharedTokens, tokensBefore } = difference;
  const growth = tokens - tokensBefore;
  return (
    <p className="prompt-note">
      <span>
        Since #{previous}:{" "}
        <b>
          {number(added)} added, {number(changed)} changed, {number(removed)} removed
        </b>{" "}
        ({growth < 0 ? "−" : "+"}
        {count(Math.abs(growth), "token")}). The shared prefix is {count(sharedBlocks, "block")},{" "}
        {count(sharedTokens, "token")}.
      </span>
      <a href={changedHref({ show: "all" })}>Unfold unchanged blocks</a>
    </p>
  );
}

function Contents({ id, prompt, query }: { id: string; prompt: PromptView; query: Pages<PromptView> }): ReactNode {
  const mode = useMode();
  if (prompt.check === "erased") {
    return <Empty title="This request was erased">It held a payload that was later erased, and went with it.</Empty>;
  }
  if (mode === "body") {
    if (prompt.check !== "reconstructed") return <Body id={id} seq={prompt.seq} />;
    return <Empty title="No provider body">This request was not recorded, so there are no exact bytes to show.</Empty>;
  }
  const blocks = query.data?.pages.flatMap((page) => page.blocks) ?? [];
  return (
    <>
      {mode === "changes" && <Unchanged prompt={prompt} />}
      <Blocks key={prompt.seq} id={id} blocks={blocks} prompt={prompt} />
      <More query={query} text={`Show more (${count(prompt.total - blocks.length, "block")})`} />
    </>
  );
}

const isRefusal = ({ kind, status = 0 }: RequestFailure): boolean =>
  ["overflow", "over-allowance", "bytes"].includes(kind) || (status >= 400 && status < 500);

function FailureNote({ failure }: { failure: RequestFailure }): ReactNode {
  const { seq, kind, status, message } = failure;
  return (
    <p className="note bad" role="note">
      <b>This request {isRefusal(failure) ? "was refused" : "failed"}</b> at <SeqLink seq={seq} /> ({kind}
      {status !== undefined && `, HTTP ${status}`}){message ? `: ${plain(message)}` : "."}
    </p>
  );
}

function factsOf(prompt: PromptView): Record<string, ReactNode> {
  const { seq, time, model, dialect, tokens, reported, answerSeq, failure, hash, check } = prompt;
  return {
    Event: <SeqLink seq={seq} />,
    Time: `${dateTime(time)} UTC`,
    Model: model && plain(model),
    Dialect: dialect,
    Estimated: check !== "erased" && count(tokens, "token"),
    Reported: reported !== undefined && count(reported, "token"),
    Answer: answerSeq !== undefined && answerSeq !== seq && answerSeq !== failure?.seq && <SeqLink seq={answerSeq} />,
    Hash: hash && <code title={hash}>{hash.slice(0, 12)}</code>,
  };
}

export function Prompt({ id, query }: { id: string; query: Pages<PromptView> }): ReactNode {
  const mode = useMode();
  const prompt = query.error ? undefined : query.data?.pages[0];
  const check = prompt && CHECKS[prompt.check];
  const note = prompt?.problem ?? check?.note;
  const { seq = 0 } = useRoute();
  // The body is read by itself, so it does not wait for the same request's blocks.
  const isBusy = query.isPlaceholderData && (mode !== "body" || prompt?.seq !== seq);
  const isPastLast = prompt && !query.isPlaceholderData && !prompt.next && seq > (prompt.answerSeq ?? prompt.seq);
  return (
    <section className="card prompt" aria-labelledby="prompt-title" aria-busy={isBusy}>
      <header className="bar">
        <h2 id="prompt-title">What the model saw</h2>
        {prompt?.failure && <Badge tone="bad">✕ {isRefusal(prompt.failure) ? "refused" : "failed"}</Badge>}
        {check && <Badge tone={check.tone}>{check.label}</Badge>}
        {prompt?.purpose === "summary" && <Badge tone="info">summary request</Badge>}
        <span className="grow" />
        <nav className="segments" aria-label="What to show">
          {Object.entries(MODES).map(([each, name]) => (
            <a key={each} href={changedHref({ show: each })} aria-current={each === mode || undefined}>
              {name}
            </a>
          ))}
        </nav>
        <div className="segments">
          <Step to={prompt?.previous}>← Previous</Step>
          <Step to={prompt?.next}>Next →</Step>
        </div>
      </header>
      {prompt && <Facts facts={factsOf(prompt)} />}
      {prompt?.failure && <FailureNote failure={prompt.failure} />}
      {isPastLast && <p className="note info">No request follows #{seq}, so this is the last one before it.</p>}
      {note && <p className={`note ${check?.tone}`}>{plain(note)}</p>}
      <Await query={{ data: prompt, error: query.error }}>
        {(shown) => <Contents id={id} prompt={shown} query={query} />}
      </Await>
    </section>
  );
}
