import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findSpansWhere, getMissingUs } from '../../../src/analysis/distributions/held-intervals';
import { computeHistogram } from '../../../src/analysis/distributions/histogram';
import { computeSpectrum } from '../../../src/analysis/distributions/spectrum';
import { parseExpression } from '../../../src/analysis/expression/parse';
import { AnalysisFixture, createSpan } from '../../support/analysis';
import { getFuzzOptions } from '../../support/fuzz';
import { createSeriesFromPairs, generatePairs } from '../../support/series';

const createSine = (frequencyHz, amplitude) => (seconds) => amplitude * Math.sin(2 * Math.PI * frequencyHz * seconds);

describe('a histogram', () => {
  const bins = { min: 0, width: 1, count: 2 };

  test('weights by time, whatever the sample rate, and leaves out gaps', () => {
    const series = createSeriesFromPairs([
      ...generatePairs(0, 30, 10, () => 0.5),
      ...generatePairs(40, 50, 1000, () => 1.5),
    ]);
    const { totalUs, binShares } = computeHistogram(series, [createSpan(0, 50)], bins);
    expect([totalUs, ...binShares]).toEqual([40e6, 0.75, 0.25]);
    expect(getMissingUs(series, createSpan(0, 60))).toBe(20e6);
  });

  test("has a sine's arcsine distribution, and its shares of bump and rebound", () => {
    const series = createSeriesFromPairs(generatePairs(0, 10, 2000, createSine(1, 100)));
    const { binShares, outsideShare, signShares } = computeHistogram(
      series,
      [createSpan(0, 10)],
      { min: 0, width: 50, count: 2 },
      50,
    );
    const actual = [...binShares, outsideShare, signShares.negative, signShares.highPositive, signShares.highNegative];
    for (const [index, expected] of [1 / 6, 1 / 3, 1 / 2, 1 / 2, 1 / 3, 1 / 3].entries())
      expect(actual[index]).toBeCloseTo(expected, 2);
  });

  test('counts exactly the time for which a faster signal meets the condition', () => {
    const slow = createSeriesFromPairs(generatePairs(0, 10, 1, (seconds) => (seconds < 5 ? 0 : 2)));
    const brake = createSeriesFromPairs(generatePairs(0, 10, 100, (_, index) => Number(index >= 475 && index < 575)));
    const { totalUs, binShares } = computeHistogram(
      slow,
      findSpansWhere(brake, createSpan(0, 10), (value) => value > 0),
      bins,
    );
    expect([totalUs, ...binShares]).toEqual([1e6, 0.25, 0.75]);
  });
});

describe('a spectrum', () => {
  test("gives any sine's frequency and amplitude, despite an offset, jitter and a gap", async () => {
    const frequencies = fc.double({ min: 2, max: 15, noNaN: true });
    await fc.assert(
      fc.property(frequencies, fc.integer({ min: 1, max: 500 }), (frequencyHz, amplitude) => {
        const pairs = [...generatePairs(0, 12, 200), ...generatePairs(17.3, 30, 200)].map(([seconds], index) => {
          const jittered = seconds + Math.sin(index ** 2) / 1000;
          return [jittered, 1000 + createSine(frequencyHz, amplitude)(jittered)];
        });
        const { peaks } = computeSpectrum(createSeriesFromPairs(pairs), createSpan(0, 30), 0.25);
        expect(peaks).toHaveLength(1);
        expect(peaks[0].frequencyHz).toBeCloseTo(frequencyHz, 2);
        expect(Math.abs(peaks[0].amplitude / amplitude - 1)).toBeLessThan(0.025);
      }),
      getFuzzOptions(1, 30),
    );
  });

  test('keeps the amplitude at a fifth of the sample rate when a few samples are lost', () => {
    const pairs = generatePairs(0, 60, 100, createSine(20, 3)).filter((_, index) => index % 1_000 !== 500);
    const [peak] = computeSpectrum(createSeriesFromPairs(pairs), createSpan(0, 60), 0.25).peaks;
    expect(peak.frequencyHz).toBeCloseTo(20, 2);
    // Linear interpolation gives 2.6.
    expect(peak.amplitude).toBeCloseTo(3, 1);
  });

  test('lists two sines by amplitude, up to the highest frequency', () => {
    const series = createSeriesFromPairs(
      generatePairs(0, 30, 100, (seconds) => createSine(3.3, 1)(seconds) + createSine(41, 2)(seconds)),
    );
    const listPeaks = (maxHz) =>
      computeSpectrum(series, createSpan(0, 30), 0.25, maxHz).peaks.map(
        ({ frequencyHz, amplitude }) => `${frequencyHz.toFixed(2)} ${amplitude.toFixed(3)}`,
      );
    expect(listPeaks(undefined)).toEqual(['41.00 2.000', '3.30 1.000']);
    expect(listPeaks(20)).toEqual(['3.30 1.000']);
  });

  test('has no peak for a constant or a ramp, and no result for too few samples', () => {
    for (const getValue of [() => 0.1, (seconds) => seconds])
      expect(
        computeSpectrum(createSeriesFromPairs(generatePairs(0, 30, 100, getValue)), createSpan(0, 30), 0.25).peaks,
      ).toEqual([]);
    expect(computeSpectrum(createSeriesFromPairs(generatePairs(0, 1, 10)), createSpan(0, 1), 0.25)).toBeUndefined();
  });
});

describe('math functions', () => {
  test.each([
    ['highpass(x, 2)', 2, Math.SQRT1_2],
    ['highpass(x, 2)', 0.2, 0.1 / Math.hypot(1, 0.1)],
    ['bandpass(x, 0.5, 8)', 2, 16 / 17],
  ])('%s has the gain of its transfer function at %s Hz', (expression, frequencyHz, gain) => {
    const fixture = new AnalysisFixture({ channels: [{ name: 'y', expression }] }).deliverAll({
      x: generatePairs(0, 10, 2000, (seconds) => 5 + createSine(frequencyHz, 1)(seconds)),
    });
    expect(
      Math.max(
        ...fixture
          .getSamples('y')
          .slice(10_000)
          .map(([, value]) => Math.abs(value)),
      ),
    ).toBeCloseTo(gain, 2);
  });

  test.each([
    ['lookup(1.5, 1, 10, 2, 30, 4, 0)', 20],
    ['lookup(9, 1, 10, 2, 30, 4, 0)', 0],
    ['lookup(4.5, 4, 20, 3, 40)', 20],
    ['lookup(3.25, 4, 20, 3, 40)', 35],
    ['convert(160.9344, "km/h", "MPH")', 100],
    ['convert(100, "°C", "°F")', 212],
    ['convert(-40, "F", "K")', 233.15],
    ['convert(1, "bar", "psi")', 14.503773773],
  ])('%s is %s', (text, value) => {
    expect(parseExpression(text).value).toBeCloseTo(value, 8);
  });

  test.each([
    ['lookup(x, 1, 2, 3)', 'two or more pairs'],
    ['lookup(x, 1, 2, 3, 4, 2, 5)', 'must all rise or all fall'],
    ['lookup(x, 1, 2, y, 4)', 'only numbers'],
    ['convert(x, "km/h", "bar")', 'A unit of speed cannot be converted to one of pressure'],
    ['convert(x, "furlong", "m")', 'furlong is not a unit'],
    ['bandpass(x, 5, 1)', 'must be above the first'],
  ])('%s is refused', (text, message) => {
    expect(() => parseExpression(text)).toThrow(message);
  });
});
