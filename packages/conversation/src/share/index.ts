// `runledger/share`: what is made to be sent to someone.
export { exportHtml, type HtmlExport, type HtmlOptions } from "./export-html.ts";
export { createMasker, type Masker } from "./masker.ts";
