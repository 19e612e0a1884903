import { type KeyboardEventHandler, type ReactNode, useEffect, useRef } from "react";
import { change, useRoute } from "../shell/route.ts";

const TYPING_MS = 250;

interface SearchProps {
  label: string;
  maxLength?: number;
  /** Called once typing pauses. By default it sets `q`. */
  onSearch?(text: string): void;
  onKeyDown?: KeyboardEventHandler<HTMLInputElement>;
}

/** A search field whose text is the address's `q`. */
export function Search({ label, maxLength = 200, onSearch = (q) => change({ q }), onKeyDown }: SearchProps): ReactNode {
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
      maxLength={maxLength}
      onKeyDown={onKeyDown}
      onChange={({ target }) => {
        clearTimeout(timer.current);
        timer.current = setTimeout(() => onSearch(target.value), TYPING_MS);
      }}
    />
  );
}
