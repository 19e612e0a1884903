import { useSyncExternalStore } from "react";

export interface Cell<T> {
  get(): T;
  set(value: T): void;
  use(): T;
}

/** A value that lives outside React, and that components can follow. */
export function cell<T>(initial: T): Cell<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  const get = (): T => current;
  const subscribe = (listener: () => void): (() => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  return {
    get,
    set(value) {
      current = value;
      for (const listener of listeners) listener();
    },
    use: function useCell() {
      return useSyncExternalStore(subscribe, get);
    },
  };
}

/** A cell that outlives a reload. Where the browser forbids storage, it lasts as long as the page. */
export function storedCell(storage: "localStorage" | "sessionStorage", key: string): Cell<string> {
  const attempt = <R>(action: (store: Storage) => R): R | undefined => {
    try {
      return action(window[storage]);
    } catch {
      return undefined;
    }
  };
  const memory = cell(attempt((store) => store.getItem(key)) ?? "");
  return {
    ...memory,
    set(value) {
      attempt((store) => (value ? store.setItem(key, value) : store.removeItem(key)));
      memory.set(value);
    },
  };
}
