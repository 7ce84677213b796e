/** Uniform in [0, 1). */
export type Random = () => number;

/** A Weyl sequence through an integer hash. Each `stream` of a seed is independent of the others. */
export function createSeededRandom(seed: number, stream: number): Random {
  let state = hashInteger(hashInteger(seed) + stream);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return (hashInteger(state) >>> 0) / 2 ** 32;
  };
}

function hashInteger(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

export function sampleUniform(random: Random, min: number, max: number): number {
  return min + random() * (max - min);
}

/** Returns a triangular distribution on (-1, 1). It is bounded, so even a long simulation produces no outliers. */
export function sampleNoise(random: Random): number {
  return random() - random();
}

export function toShuffled<T>(random: Random, items: readonly T[]): T[] {
  const remaining = [...items];
  return items.flatMap(() => remaining.splice(Math.floor(random() * remaining.length), 1));
}
