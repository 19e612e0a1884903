export const PEERS = [];
export function installPeers() {}
