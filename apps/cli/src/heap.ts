import { setFlagsFromString } from "node:v8";

/**
 * Makes V8 collect garbage sooner for the rest of the process. Commands that stream a whole session or file call this
 * to stay within their memory bound: by default, the heap grows to several times what is live.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=20");
  setFlagsFromString("--semi-space-growth-factor=1");
}
