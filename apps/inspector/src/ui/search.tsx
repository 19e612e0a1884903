import { type ReactNode, useEffect, useRef } from "react";
import { change, useRoute } from "../shell/route.ts";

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
