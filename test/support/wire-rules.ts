export { violations } from "../provider/rules/index.ts";
