import type { Contents, FileChange, Prompt, Thread } from "@runledger/conversation";
import { memo, type ReactNode, useState } from "react";
import { sessionHref, useRoute, viewHref } from "../shell/route.ts";
import { count, dateTime, number } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { type Scan, unreadableIn, useScan } from "./queries.ts";

/** A change, with the session that made it and the last thing that the user had asked there. */
type Change = FileChange & { id: string; prompt: Prompt | undefined };

const FIRST_ROWS = 100;

function filesOf({ pages }: Scan<Contents>): [string, Change[]][] {
  const files = new Map<string, Change[]>();
  const lastPrompts = new Map<string, Prompt | undefined>();
  for (const { id, page } of pages) {
    let next = 0;
    for (const change of page.changes) {
      while ((page.prompts[next]?.seq ?? Infinity) < change.seq) lastPrompts.set(id, page.prompts[next++]);
      const changes = files.get(change.path) ?? [];
      changes.push({ ...change, id, prompt: lastPrompts.get(id) });
      files.set(change.path, changes);
    }
    lastPrompts.set(id, page.prompts.at(-1) ?? lastPrompts.get(id));
  }
  return [...files].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A list that is drawn a hundred rows at a time. */
function Rows<T>({ rows, children }: { rows: readonly T[]; children(row: T, index: number): ReactNode }): ReactNode {
  const [shown, setShown] = useState(FIRST_ROWS);
  return (
    <ul>
      {rows.slice(0, shown).map(children)}
      {rows.length > shown && (
        <li>
          <button type="button" className="next-page" onClick={() => setShown(shown * 2)}>
            Show more ({number(rows.length - shown)})
          </button>
        </li>
      )}
    </ul>
  );
}

function Lines({ changes }: { changes: readonly FileChange[] }): ReactNode {
  const sum = (side: "added" | "removed"): string => number(changes.reduce((all, each) => all + each[side], 0));
  if (changes.at(-1)?.action === "deleted") return <span className="lines bad">deleted</span>;
  return (
    <span className="lines">
      <span className="good">+{sum("added")}</span> <span className="bad">−{sum("removed")}</span>
    </span>
  );
}

function Changes({ changes }: { changes: Change[] }): ReactNode {
  const { params, seq: selected } = useRoute();
  const hrefOf = (id: string, place: { seq: number; call?: number }): string =>
    id === params.session ? viewHref("conversation", place) : sessionHref(id, "conversation", place);
  return (
    <Rows rows={changes}>
      {(change, index) => {
        const { id, seq, call, time, action, prompt, unconfirmed } = change;
        const isCurrent = id === params.session && seq === selected && String(call) === params.call;
        return (
          <li key={index}>
            {prompt && prompt !== changes[index - 1]?.prompt && (
              <a className="asked" href={hrefOf(id, { seq: prompt.seq })}>
                <bdi>{plain(prompt.text)}</bdi>
              </a>
            )}
            <a className="change" href={hrefOf(id, { seq, call })} aria-current={isCurrent || undefined}>
              <span>
                {action} {time === undefined ? `at #${seq}` : dateTime(time).slice(5)}
                {id !== params.session && ", in a thread"}
                {unconfirmed && ", outcome unknown"}
              </span>
              <Lines changes={[change]} />
            </a>
          </li>
        );
      }}
    </Rows>
  );
}

function File({ path, changes }: { path: string; changes: Change[] }): ReactNode {
  const [open, setOpen] = useState(false);
  const cut = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1;
  return (
    <li>
      <button type="button" className="file" aria-expanded={open} title={plain(path)} onClick={() => setOpen(!open)}>
        <bdi className="name">{plain(path.slice(cut))}</bdi>
        <Lines changes={changes} />
        {cut > 0 && (
          <span className="folder path">
            <bdi>{plain(path.slice(0, cut))}</bdi>
          </span>
        )}
      </button>
      {open && <Changes changes={changes} />}
    </li>
  );
}

interface ContentsProps {
  id: string;
  head: number | undefined;
  threads: readonly Thread[];
}

/** The files that the session and its threads changed, and what the user asked. Each leads into the conversation. */
export const ContentsPanel = memo(function ContentsPanel({ id, head, threads }: ContentsProps): ReactNode {
  const scan = useScan<Contents>(id, [{ id, head }, ...threads], "contents");
  const [tab, setTab] = useState<"files" | "prompts">();
  const [filter, setFilter] = useState("");
  const files = filesOf(scan);
  const prompts = scan.pages.flatMap((each) => (each.id === id ? each.page.prompts : []));
  const showsFiles = tab ? tab === "files" : files.length > 0 || !scan.isWhole;
  const passes = (text: string): boolean => text.toLowerCase().includes(filter.toLowerCase());
  const soFar = (found: number): string => `${number(found)}${scan.isWhole ? "" : "…"}`;
  const unreadable = unreadableIn(scan);
  return (
    <aside id="contents" className="card contents" aria-label="Files and prompts">
      <header>
        <div className="segments">
          <button type="button" aria-current={showsFiles || undefined} onClick={() => setTab("files")}>
            Files changed ({soFar(files.length)})
          </button>
          <button type="button" aria-current={!showsFiles || undefined} onClick={() => setTab("prompts")}>
            Prompts ({soFar(prompts.length)})
          </button>
        </div>
        <input
          type="search"
          aria-label="Filter"
          placeholder="Filter"
          onChange={({ target }) => setFilter(target.value)}
        />
      </header>
      <div className="contents-rows">
        {unreadable > 0 && <p className="note bad">This leaves out {count(unreadable, "unreadable event")}.</p>}
        {scan.error ? (
          <Failure error={scan.error} />
        ) : showsFiles ? (
          <Rows key="files" rows={files.filter(([path]) => passes(path))}>
            {([path, changes]) => <File key={path} path={path} changes={changes} />}
          </Rows>
        ) : (
          <Rows key="prompts" rows={prompts.filter(({ text }) => passes(text))}>
            {({ seq, time, text }) => (
              <li key={seq}>
                <a className="prompt" href={viewHref("conversation", { seq })}>
                  <span className="muted">{time === undefined ? `#${seq}` : dateTime(time)}</span>
                  <bdi>{plain(text)}</bdi>
                </a>
              </li>
            )}
          </Rows>
        )}
        {!scan.isWhole && !scan.error && <p className="muted">Reading the session…</p>}
        {scan.isWhole && showsFiles && (
          <p className="muted">From edit, write and patch calls. What a shell command changed is not here.</p>
        )}
      </div>
    </aside>
  );
});
