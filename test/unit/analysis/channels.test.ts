import { describe, expect, test } from 'vitest';
import { getValueAt, isGapBefore } from '../../../src/series/sample-interval';
import { AnalysisFixture, createSpan, filterByTime, secondsToUs } from '../../support/analysis';
import { generatePairs } from '../../support/series';

const createFixture = (expressions, saved) =>
  new AnalysisFixture(
    { channels: Object.entries(expressions).map(([name, expression]) => ({ name, expression })) },
    saved,
  );
const getChannelValueAt = (fixture, name, seconds) =>
  getValueAt(fixture.analysis.channels.get(name), secondsToUs(seconds));

describe('a math channel', () => {
  test('has a sample whenever an input does, using the last value of the others', () => {
    const fixture = createFixture({ kw: 'volts * amps / 1000' }).deliverAll({
      volts: [
        [0, 500],
        [1, 400],
      ],
      amps: [
        [0.5, 10],
        [1, 20],
        [1.5, 30],
      ],
    });
    expect(fixture.getSamples('kw')).toEqual([
      [0.5, 5],
      [1, 8],
      [1.5, 12],
    ]);
  });

  test('goes stale when its slow input does, and names the missing signal', () => {
    const fixture = createFixture({ sum: 'fast + slow', twice: 'sum * 2' }).deliverLive({
      fast: generatePairs(0, 30, 100),
      slow: generatePairs(0, 10, 1),
    });
    expect(getChannelValueAt(fixture, 'twice', 12.5)).toBe(0);
    expect(getChannelValueAt(fixture, 'twice', 12.51)).toBeNaN();
    expect(fixture.analysis.getChannelStatus('twice')).toEqual({ missingSignals: ['slow'] });
  });

  test('reports its cycle, and dependent channels report its error', () => {
    const { analysis } = createFixture({ outer: 'a', a: 'x + b', b: 'c', c: '1 + a', fine: 'x' }).deliverAll({
      x: [[0, 1]],
    });
    expect(['outer', 'a', 'b', 'c'].map((name) => analysis.getChannelStatus(name).error.message)).toEqual([
      'The channel a has an error',
      'This is a cycle: a → b → c → a',
      'This is a cycle: b → c → a → b',
      'This is a cycle: c → a → b → c',
    ]);
    expect([...analysis.channels.keys()]).toEqual(['fine']);
  });

  test('is overridden by a real signal of the same name, even one that appears later', () => {
    const fixture = createFixture({ speed: 'x * 2', next: 'speed + 1' }).deliverAll({ x: [[0, 1]] });
    fixture.signals.set('next', fixture.analysis.channels.get('next'));
    fixture.deliverAll({ speed: [[0, 50]] });
    expect(fixture.analysis.getChannelStatus('speed').error).toMatchObject({ field: 'name' });
    expect(fixture.getSamples('next')).toEqual([[0, 51]]);
  });

  test('works at the end of a chain of 200 that each use the previous one twice', () => {
    const chain = Array.from({ length: 200 }, (_, index) => [
      `c${index}`,
      index === 199 ? 'x' : `(c${index + 1} + c${index + 1}) / 2 + 1`,
    ]);
    expect(
      createFixture(Object.fromEntries(chain))
        .deliverAll({ x: [[0, 1]] })
        .getNewestValue('c0'),
    ).toBe(200);
  });

  test('over a long history is computed in time slices, while others stay live', () => {
    const fixture = createFixture({ old: 'x + 1' }).deliverAll({ x: generatePairs(0, 600, 100, () => 1) });
    fixture.analysis.configure({
      channels: [
        { name: 'total', expression: 'integral(x)' },
        { name: 'old', expression: 'x + 1' },
      ],
    });
    expect(fixture.mergeSamples({ x: [[600, 1]] }).analysis.update(secondsToUs(600), 2)).toBe(true);
    expect(fixture.getSamples('total').length).toBeLessThan(5_000);
    expect(getChannelValueAt(fixture, 'total', 600)).toBeNaN();
    expect(fixture.getSamples('old').at(-1)).toEqual([600, 2]);
    expect(fixture.runUntilIdle().getNewestValue('total')).toBeCloseTo(600);
  });

  test('is previewed over a short span with no side effects', () => {
    const fixture = createFixture({ a: 'x * 2' }).deliverAll({ x: generatePairs(0, 100, 10, () => 3) });
    const { series } = fixture.analysis.previewChannel({ name: 'b', expression: 'a + 1' }, createSpan(90, 100));
    expect([series.length, series.values[0]]).toEqual([100, 7]);
    expect(fixture.analysis.previewChannel({ name: 'a', expression: 'x' }, createSpan(90, 100), 'b').error.field).toBe(
      'name',
    );
    expect([...fixture.analysis.channels.keys()]).toEqual(['a']);
  });
});

describe('an aggregate over 128 cells that report in bursts', () => {
  const createCells = (lastS) =>
    Object.fromEntries(
      Array.from({ length: 128 }, (_, cell) => [
        `cell_${cell}`,
        generatePairs(cell / 1e3, cell === 127 ? lastS : 20, 0.5, () => cell),
      ]),
    );
  const expressions = {
    cell_max: 'max("cell_*")',
    sum: 'sum("cell_*")',
    live: 'max_live("cell_*")',
    count: 'count_live("cell_*")',
    mean: 'mean("cell_*")',
  };

  test('starts once all have reported, and has no gaps between bursts', () => {
    const fixture = createFixture(expressions).deliverAll(createCells(20));
    const series = fixture.analysis.channels.get('cell_max');
    expect(fixture.getSamples('sum')[0]).toEqual([0.127, 8128]);
    expect([fixture.getNewestValue('cell_max'), fixture.getNewestValue('mean')]).toEqual([127, 63.5]);
    expect(fixture.getSamples('cell_max').filter((_, index) => index > 0 && isGapBefore(series, index))).toEqual([]);
  });

  test('stops when one cell does and names it, while the _live functions continue as estimates', () => {
    const fixture = createFixture(expressions).deliverLive(createCells(6));
    expect([getChannelValueAt(fixture, 'cell_max', 18.5), getChannelValueAt(fixture, 'sum', 18.5)]).toEqual([
      Number.NaN,
      Number.NaN,
    ]);
    expect(fixture.analysis.getChannelStatus('sum').missingSignals).toEqual(['cell_127']);
    expect([fixture.getNewestValue('live'), fixture.getNewestValue('count')]).toEqual([126, 127]);
    expect([fixture.analysis.isEstimate('live', secondsToUs(5)), fixture.analysis.isEstimate('live')]).toEqual([
      false,
      true,
    ]);
  });
});

describe('filters', () => {
  test('a derivative is a slope, and is not taken across a gap', () => {
    const x = [
      ...generatePairs(0, 2, 10, (seconds) => 3 * seconds),
      ...generatePairs(5, 7, 10, (seconds) => 100 - seconds),
    ];
    const fixture = createFixture({ unwindowed: 'derivative(x)', windowed: 'derivative(x, 0.5)' }).deliverAll({ x });
    for (const name of ['unwindowed', 'windowed'])
      expect(new Set(fixture.getSamples(name).map(([, slope]) => slope.toFixed(6)))).toEqual(
        new Set(['3.000000', '-1.000000']),
      );
  });

  test('a moving mean is the mean of its window, and an outlier leaves no error behind', () => {
    const x = generatePairs(0, 5, 10, (_, index) => (index === 7 ? -7.5e177 : index ** 2));
    const means = createFixture({ mean: 'moving_mean(x, 0.7)' }).deliverLive({ x }).getSamples('mean');
    for (let index = 14; index < 50; index++)
      expect(means[index][1]).toBeCloseTo(
        x.slice(index - 6, index + 1).reduce((sum, [, value]) => sum + value, 0) / 7,
        9,
      );
  });

  test('a low-pass filter reaches 63% of a step in one time constant, and resets after a gap', () => {
    const fixture = createFixture({ y: 'lowpass(x, 1 / (2 * pi))' }).deliverLive({
      x: [...generatePairs(0, 3, 100, (seconds) => +(seconds > 1)), [9, 40]],
    });
    expect(getChannelValueAt(fixture, 'y', 2)).toBeCloseTo(1 - 1 / Math.E, 9);
    expect(fixture.getNewestValue('y')).toBe(40);
  });
});

describe('an integral', () => {
  const ramp = { x: generatePairs(0, 100.1, 10, (seconds) => seconds) };
  const expressions = { total: 'integral(x)', half: 'total / 2' };

  test('over lost data is an estimate, as are its dependents, until the data arrives', () => {
    const fixture = createFixture(expressions);
    fixture.analysis.setMissingSpans([createSpan(20, 65)]);
    fixture.deliverLive(filterByTime(ramp, (seconds) => seconds < 20 || seconds >= 65));
    expect(fixture.getNewestValue('total')).toBeCloseTo(5_000);
    const getEstimateFlags = () =>
      [19.9, 65, 100].map((seconds) => fixture.analysis.isEstimate('half', secondsToUs(seconds)));
    expect(getEstimateFlags()).toEqual([false, true, true]);
    fixture.analysis.setMissingSpans([]);
    fixture.deliverAll(ramp);
    expect(getEstimateFlags()).toEqual([false, false, false]);
  });

  test('keeps its total when history is evicted, even if an older span is retained for a paused view', () => {
    const fixture = createFixture(expressions)
      .deliverLive(filterByTime(ramp, (seconds) => seconds < 60))
      .evictUntil(10)
      .evictUntil(50, 20);
    expect(getChannelValueAt(fixture, 'total', 15)).toBeCloseTo(112.5);
    expect(getChannelValueAt(fixture, 'total', 30)).toBeNaN();
    expect(
      fixture
        .deliverLive(filterByTime(ramp, (seconds) => seconds >= 60))
        .evictUntil(80)
        .getNewestValue('half'),
    ).toBeCloseTo(2_500);
  });

  test('continues through a driver change longer than the history, adding nothing for it', () => {
    const fixture = createFixture(expressions)
      .deliverLive({ x: generatePairs(0, 10.1, 10, () => 2) })
      .runUntilIdle(200)
      .evictUntil(100);
    fixture.deliverLive({ x: generatePairs(200, 205.1, 10, () => 2).map(([seconds, value]) => [seconds, value, 1]) });
    expect(fixture.getNewestValue('total')).toBeCloseTo(30);
    expect(fixture.analysis.isEstimate('total')).toBe(false);
  });

  test('adds nothing across a short clock restart inside one batch', () => {
    const x = [
      [0, 2, 0],
      [1, 2, 0],
      [2, 2, 0],
      [5, 2, 1],
      [6, 2, 1],
    ];
    const fixture = createFixture(expressions).deliverAll({ x });
    expect(fixture.getNewestValue('total')).toBe(6);
    expect(fixture.analysis.isEstimate('total')).toBe(false);
  });

  test('keeps its total through a reload, and counts nothing twice', () => {
    const saved = createFixture(expressions)
      .deliverLive(filterByTime(ramp, (seconds) => seconds < 80))
      .analysis.serialize();
    const fixture = createFixture(expressions, saved)
      .runUntilIdle(100)
      .evictUntil(0)
      .deliverAll(filterByTime(ramp, (seconds) => seconds >= 90));
    fixture.deliverAll(filterByTime(ramp, (seconds) => seconds >= 40));
    expect([getChannelValueAt(fixture, 'total', 50), getChannelValueAt(fixture, 'total', 100)]).toEqual([
      expect.closeTo(1_250, 6),
      expect.closeTo(5_000, 6),
    ]);
    expect(fixture.analysis.isEstimate('total')).toBe(false);
  });

  test('keeps its total when an invalid edit is undone', () => {
    const fixture = createFixture(expressions).deliverLive(ramp).evictUntil(60);
    for (const expression of ['integral(x', 'integral( x )'])
      fixture.analysis.configure({ channels: [{ name: 'total', expression }] });
    expect(fixture.runUntilIdle().getNewestValue('total')).toBeCloseTo(5_000);
  });

  test('is held at zero by its reset', () => {
    const fixture = createFixture({ total: 'integral(x, x == 90)' }).deliverLive(ramp);
    expect(fixture.getNewestValue('total')).toBeCloseTo(950);
  });
});

test('a snapshot of an unknown version is rejected with a clear message', () => {
  expect(() => createFixture({}, '{"version":3}')).toThrow("can't be read: it is not of version 1 or 2");
});
