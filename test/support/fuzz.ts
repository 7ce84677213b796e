import * as fc from 'fast-check';

const fuzzSeconds = Number(process.env.PITWALL_FUZZ_SECONDS);

/**
 * Returns fast-check parameters: `numRuns` runs from `seed`, or, if `PITWALL_FUZZ_SECONDS` is set, that long from a
 * random seed.
 */
export function getFuzzOptions(seed, numRuns = 100) {
  return fuzzSeconds ? { numRuns: 1e9, plugins: [fc.interruptAfterTimeLimit(fuzzSeconds * 1000)] } : { seed, numRuns };
}

/** Generates one of `texts` with a few ranges deleted or replaced by one of `fragments`. */
export function createMutatedTextArbitrary(texts, fragments) {
  const edit = fc.tuple(fc.nat(9_999), fc.constantFrom(0, 0, 1, 1, 3, 20), fc.constantFrom('', ...fragments));
  return fc.tuple(fc.constantFrom(...texts), fc.array(edit, { maxLength: 5 })).map(([original, edits]) =>
    edits.reduce((text, [position, length, fragment]) => {
      const offset = position % (text.length + 1);
      return text.slice(0, offset) + fragment + text.slice(offset + length);
    }, original),
  );
}

export const JSON_FRAGMENTS = [
  ...'{}[]",:\\ -.0e°\n',
  'null',
  'true',
  '1e999',
  '9007199254740993',
  '"__proto__"',
  '[]',
  '{}',
];
