import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, it, onTestFinished } from "vitest";
import { chromiumPath, launchChromium } from "./chromium.mjs";

const REMEDY = "install Chromium, and put it on the PATH";
let browser: Awaited<ReturnType<typeof launchChromium>>;

/** A suite with one browser. With none it is skipped, and named at the end of the run. With CI set it fails. */
export function describeBrowser(name: string, suite: () => void) {
  if (chromiumPath()) {
    return describe(name, () => {
      beforeAll(async () => {
        browser = await launchChromium();
      });
      afterAll(() => browser?.close());
      suite();
    });
  }
  if (process.env.CI) return it(name, () => expect.fail(`With CI set, no test may be skipped: ${REMEDY}.`));
  appendFileSync(join(inject("postgres").folder, "skipped"), `  ${name} (${REMEDY})\n`);
  return describe.skip(name, suite);
}

/**
 * A page in a fresh profile. The test fails if it throws, opens a dialog or a window, breaks its content security
 * policy or asks another origin for anything. Such a request is never sent.
 */
export async function openPage(url: string, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(30_000);
  const faults = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await context.route(
    ({ origin }) => origin !== new URL(url).origin,
    (route) => {
      faults.push(`request to ${route.request().url()}`);
      return route.abort();
    },
  );
  await context.exposeFunction("reportViolation", (directive) => faults.push(`violation of ${directive}`));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) => window.reportViolation(event.violatedDirective)),
  );
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("popup", () => faults.push("a new window"));
  page.on("dialog", (dialog) => {
    faults.push(`a dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  await page.goto(url);
  return page;
}
