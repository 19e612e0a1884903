// `npm run screenshot`: runs the tour, and takes docs/inspector.png of its session.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium, startServer } from "../test/support/chromium.mjs";

const root = join(import.meta.dirname, "..");
const store = mkdtempSync(join(tmpdir(), "runledger-"));
let [server, browser] = [];
try {
  execFileSync(process.execPath, [join(root, "examples/tour/main.mjs"), store]);
  server = await startServer(store);
  browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1280, height: 856 } });
  await page.goto(server.inspector);
  await page.getByRole("row", { name: "tour-" }).getByRole("link").click();
  await page.getByRole("link", { name: "Checkpoints" }).click();
  await page.getByLabel("Checkpoint", { exact: true }).selectOption({ index: 1 });
  await page.getByRole("link", { name: "What the model saw next" }).click();
  await page.getByText("matches its recorded hash").waitFor();
  await page.mouse.click(640, 20);
  await page.screenshot({ path: join(root, "docs/inspector.png") });
} finally {
  await browser?.close();
  await server?.kill();
  rmSync(store, { recursive: true, force: true });
}
