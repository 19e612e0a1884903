/** The three separate budgets that a request draws on. */
export interface Size {
  tokens: number;
  /** Of the request body. */
  bytes: number;
  images: number;
}

export const NO_SIZE: Size = Object.freeze({ tokens: 0, bytes: 0, images: 0 });

export function sum(sizes: readonly Size[]): Size {
  const total = { tokens: 0, bytes: 0, images: 0 };
  for (const { tokens, bytes, images } of sizes) {
    total.tokens += tokens;
    total.bytes += bytes;
    total.images += images;
  }
  return total;
}
