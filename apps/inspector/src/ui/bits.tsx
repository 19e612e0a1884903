import { type ReactNode, useEffect, useRef, useState } from "react";
import { change, useRoute, viewHref } from "../shell/route.ts";

export type Tone = "good" | "warn" | "bad" | "info";

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone ?? ""}`}>{children}</span>;
}

export function SeqLink({ seq }: { seq: number }): ReactNode {
  return (
    <a className="seq" href={viewHref("timeline", { seq })}>
      #{seq}
    </a>
  );
}

/** Its contents are drawn only while it is open. */
export function Fold({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{label}</summary>
      {open && children}
    </details>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ facts, wide }: { facts: Record<string, ReactNode>; wide?: boolean }): ReactNode {
  return (
    <dl className={wide ? "facts wide" : "facts"}>
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

const TYPING_MS = 250;

/** A search field whose text is the address's `q`. */
export function Search({ label }: { label: string }): ReactNode {
  const { q = "" } = useRoute().params;
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => {
    if (input.current && input.current.value !== q) input.current.value = q;
    return () => clearTimeout(timer.current);
  }, [q]);
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      onChange={({ target }) => {
        clearTimeout(timer.current);
        timer.current = setTimeout(() => change({ q: target.value }), TYPING_MS);
      }}
    />
  );
}

/** Where a key moves a selection among `length` things, if it is one that does. */
export function movedBy(key: string, index: number, length: number, steps: Record<string, number>): number | undefined {
  const step = { Home: -Infinity, End: Infinity, ...steps }[key];
  return step === undefined ? undefined : Math.max(0, Math.min(length - 1, index + step));
}
