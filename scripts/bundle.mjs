// tsdown without its command, which tells a user of Node 20 to upgrade. Its version is pinned, and works there.
import { build } from "tsdown";

await build({ logLevel: "warn" });
