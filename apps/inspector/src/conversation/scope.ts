import type { Place, Thread } from "@runledger/conversation";
import { createContext, use, useReducer } from "react";

/** What every entry of one conversation needs. A thread that is opened in place has a scope of its own. */
export interface Scope {
  /** The session in the address. */
  root: string;
  id: string;
  q: string;
  /** The selected entry. Its `visit` differs each time that it is gone to. */
  target: (Place & { visit: string }) | undefined;
  threads: readonly Thread[];
  /** What the reader has unfolded. It is kept here because an entry that is scrolled away is not drawn. */
  choices: Map<string, { value: unknown; visit: string | undefined }>;
}

export const ScopeContext = createContext<Scope>({
  root: "",
  id: "",
  q: "",
  target: undefined,
  threads: [],
  choices: new Map(),
});

/** The reader's choice about one thing, if any. A new `visit` to it overrules what was chosen before. */
export function useChoice<T>(name: string, visit?: string): [T | undefined, (value: T) => void] {
  const { id, choices } = use(ScopeContext);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const key = `${name} ${id}`;
  const choice = choices.get(key);
  const choose = (value: T): void => {
    choices.set(key, { value, visit });
    redraw();
  };
  return [visit === undefined || choice?.visit === visit ? (choice?.value as T | undefined) : undefined, choose];
}
