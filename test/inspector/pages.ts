// A store with the built server in front of it, and ways to find things on its page.
import { openLedger } from "@runledger/runtime";
import { onTestFinished } from "vitest";
import { scratch } from "../ledger/support.ts";
import { openPage } from "../support/browser.ts";
import { startServer } from "../support/chromium.mjs";
import { hashOf } from "./support.ts";

export const go = (page, hash) => page.goto(`${page.url().split("#")[0]}${hash}`);
export const link = (within, name) => within.getByRole("link", { name }).first();
export const button = (within, name) => within.getByRole("button", { name }).first();
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const saw = (page) => region(page, "What the model saw");
export const rows = (page) => page.getByRole("listbox").getByRole("option");
export const tab = (page, name) => link(page.getByRole("navigation", { name: "Views" }), name);

export async function servedStore(store = scratch(), options = {}) {
  const ledger = await openLedger(store, { onNotice: () => {}, ...options });
  onTestFinished(() => ledger.close());
  const server = await startServer(store);
  onTestFinished(server.kill);
  const open = (id, view, params = {}, browser = {}) =>
    openPage(`${server.url}/${hashOf(id, view, { ...params, token: server.token })}`, browser);
  return { store, ledger, open };
}

/** Holds back the page's next requests to a route, until the function that it gives is called. */
export async function holdBack(page, route) {
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  // The page may have given the request up meanwhile.
  await page.route(route, (held) => released.then(() => held.continue()).catch(() => {}));
  return release;
}

/** The middle of what a canvas has drawn in the colour of the legend's key, from the top left of the page. */
export function drawnAt(plot, key, { topPx = 9999 } = {}) {
  return plot.evaluate(
    (element, [selector, height]) => {
      const legend = document.querySelector(selector);
      const colour = getComputedStyle(legend)[legend.matches(".swatch") ? "backgroundColor" : "color"];
      const canvas = element.querySelector("canvas");
      const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, Math.min(height, canvas.height));
      const [xs, ys] = [[], []];
      for (let at = 0; at < data.length / 4; at++) {
        if (`rgb(${data.slice(at * 4, at * 4 + 3).join(", ")})` !== colour) continue;
        xs.push(at % width);
        ys.push(Math.floor(at / width));
      }
      const { left, top } = canvas.getBoundingClientRect();
      const middle = (all) => all.reduce((sum, each) => sum + each, 0) / all.length;
      return xs.length > 0 ? { x: left + middle(xs), y: top + middle(ys), pixels: xs.length } : undefined;
    },
    [key, topPx],
  );
}
