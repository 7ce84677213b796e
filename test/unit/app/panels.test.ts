import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { arrangeCells } from '../../../src/app/panels/heatmap/cells';
import { summarizeReadings } from '../../../src/app/panels/heatmap/summary';
import { AxesFitter } from '../../../src/app/panels/scatter/axes';
import { computeLaneColumns, findValueIntervals } from '../../../src/app/panels/state-lanes/columns';
import { createStateLanes, getSetBits } from '../../../src/app/panels/state-lanes/lanes';
import { readFixSegments } from '../../../src/app/panels/track-map/fixes';
import { paintGaps } from '../../../src/app/panels/track-map/gaps';
import { fitViewport } from '../../../src/app/panels/track-map/viewport';
import { RedrawThrottle } from '../../../src/app/rendering/canvas/redraw-throttle';
import { layOutLabels } from '../../../src/app/rendering/canvas/vehicle-marker';
import { forEachPair } from '../../../src/app/rendering/traces/join-series';
import { createVehicleData } from '../../../src/app/session/telemetry';
import { findPositionSignals } from '../../../src/series/position-signals';
import { circuit } from '../../support/panels';
import { createColumnsFromPairs, createSeriesFromPairs, generatePairs } from '../../support/series';

const FULL_SPAN = { fromUs: 0, toUs: 1e9 };
const createTrace = (pairs, name = 'x', style = {}) => ({
  name,
  label: name,
  style,
  vehicle: createVehicleData('car'),
  series: createSeriesFromPairs(pairs),
});

describe('joining two series', () => {
  const collectPairs = (x, y) => {
    const pairs = [];
    forEachPair(createSeriesFromPairs(x), createSeriesFromPairs(y), FULL_SPAN, (timeUs, a, b) =>
      pairs.push([timeUs / 1e6, a, b]),
    );
    return pairs;
  };

  test('joins by time at any two rates and phases, and never inside a gap', async () => {
    const rate = fc.constantFrom(5, 20, 50, 100);
    const getValue = (seconds) => seconds + 0.5;
    await fc.assert(
      fc.property(rate, rate, fc.integer({ min: 0, max: 9 }), fc.boolean(), (xHz, yHz, phaseMs, isSwapped) => {
        const complete = generatePairs(0, 10, xHz, getValue);
        const withGap = [...generatePairs(phaseMs / 1000, 4, yHz, getValue), ...generatePairs(6, 10, yHz, getValue)];
        const pairs = isSwapped ? collectPairs(withGap, complete) : collectPairs(complete, withGap);
        expect(pairs.length).toBeGreaterThan(Math.max(xHz, yHz) * 7);
        expect(pairs.filter(([seconds, x, y]) => Math.abs(x - y) > 1e-5 || (seconds > 4 && seconds < 6))).toEqual([]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test('omits non-finite values and values interpolated from them', () => {
    const y = generatePairs(0, 5, 1, (_, index) => [1.5, Number.POSITIVE_INFINITY, 2.5, Number.NaN, 3.5][index]);
    expect(
      collectPairs(
        generatePairs(0, 5, 10, () => 0.5),
        y,
      ).map(([, , value]) => value),
    ).toEqual([1.5, 2.5, 3.5]);
  });
});

describe('heat grid', () => {
  const getShortNames = (names, expectedCount) =>
    arrangeCells(names, expectedCount)
      .map(({ shortName }) => shortName)
      .join(' ');

  test.each([
    [['c10_v', 'c8_v', 'c11_v'], 0, '8 9 10 11'],
    [['bms2_cell003_t1', 'bms2_cell001_t1'], 0, '1 2 3'],
    [['s1_c1', 's1_c3', 's2_c1', 's2_c2'], 0, '1_c1 1_c2 1_c3 2_c1 2_c2'],
    [['c2', 'c3'], 5, '1 2 3 4 5'],
    [['c17', 'c18'], 3, '17 18 19'],
    [['c10', 'c20', 'c30', 'c40'], 0, '10 20 30 40'],
    [['c1', 'c999999999'], 0, '1 999999999'],
    [['tyre_rr_temp', 'tyre_fl_temp'], 0, 'fl rr'],
  ])('arranges %j, expecting %i', (names, expectedCount, expected) =>
    expect(getShortNames(names, expectedCount)).toBe(expected),
  );

  test('names a missing cell in the format of its neighbours', () => {
    expect(arrangeCells(['cell008_v', 'cell011_v']).map(({ name }) => name)).toEqual([
      'cell008_v',
      'cell009_v',
      'cell010_v',
      'cell011_v',
    ]);
  });

  test('keeps every signal exactly once, whatever the names', async () => {
    const name = fc.string({ unit: fc.constantFrom('a', '_', '0', '1', '7', '99'), minLength: 1, maxLength: 6 });
    await fc.assert(
      fc.property(fc.uniqueArray(name, { minLength: 1 }), fc.nat(50), (names, expectedCount) => {
        const arranged = arrangeCells(names, expectedCount).map((cell) => cell.name);
        expect(arranged.filter((cell) => names.includes(cell)).sort()).toEqual(names.toSorted());
      }),
      { seed: 1 },
    );
  });

  test('finds the worst cell among fresh, finite readings only', () => {
    const readings = [30, 31, 38, 29, Number.NaN].map((value) => ({ state: 'fresh', value, ageUs: 0 }));
    readings.push({ state: 'stale', value: 99, ageUs: 5 });
    expect(['lowest', 'highest', 'furthest'].map((rule) => summarizeReadings(readings, rule).worstIndex)).toEqual([
      3, 2, 2,
    ]);
    expect(summarizeReadings(readings, 'lowest')).toMatchObject({ mean: 32, staleCount: 1, missingCount: 1 });
  });
});

describe('state lanes', () => {
  test('reads 53-bit unsigned and 32-bit signed bit fields', () => {
    expect([2 ** 52 + 1, -(2 ** 31), 1.5, Number.NaN].map(getSetBits)).toEqual([[0, 52], [31], [], []]);
  });

  test('adds a lane for an unnamed bit once it is set', () => {
    const trace = createTrace([[0, 0]], 'inv_faults');
    const getLabels = () => createStateLanes([trace], { split: 'auto', hidesQuiet: false }).map(({ label }) => label);
    expect(getLabels()).toEqual(['inv_faults']);
    trace.series.merge(
      createColumnsFromPairs([
        [1, 32],
        [2, 0],
      ]),
    );
    expect(getLabels()).toEqual(['inv_faults · bit 5']);
  });

  test('marks a one-sample pulse in its own column, for either polarity and any column range', async () => {
    await fc.assert(
      fc.property(
        fc.integer({ min: 1, max: 998 }),
        fc.constantFrom(0, 1),
        fc.constantFrom(0, undefined),
        fc.nat(9),
        (pulseIndex, baseValue, bit, columnOffset) => {
          const trace = createTrace(
            generatePairs(0, 1, 1000, (_, index) => (index === pulseIndex ? 1 - baseValue : baseValue)),
          );
          const first = Math.floor(pulseIndex / 100) - columnOffset;
          const { changes } = computeLaneColumns(
            findValueIntervals(trace, { first, count: 10, bucketUs: 1e5 }),
            bit,
            10,
            1,
          );
          expect(changes.indexOf(1)).toBe(columnOffset);
        },
      ),
      { seed: 1 },
    );
  });
});

describe('map', () => {
  const size = { widthPx: 800, heightPx: 400, remPx: 13 };
  const createSegments = (rateHz, getPosition) => {
    const createCoordinateTrace = (coordinateIndex) =>
      createTrace(generatePairs(0, 60, rateHz, (seconds, index) => getPosition(seconds, index)[coordinateIndex]));
    return readFixSegments({ latitude: createCoordinateTrace(0), longitude: createCoordinateTrace(1) }, FULL_SPAN);
  };
  const getLapPosition = (seconds) => [circuit.latitude(seconds), circuit.longitude(seconds)];
  const getBreakTimesS = (segments) =>
    segments
      .flat()
      .filter(({ isJoined }) => !isJoined)
      .map(({ atUs }) => atUs / 1e6);

  test.each([
    [['imu_accel_lat', 'imu_accel_long', 'gps_longitude', 'gps_latitude'], 'gps_latitude', 'gps_longitude'],
    [['LatAcc', 'G_Long', 'GPSLat', 'GPSLng'], 'GPSLat', 'GPSLng'],
    [['latency', 'longest'], undefined, undefined],
  ])('finds the position signals among %j', (names, latitude, longitude) =>
    expect(findPositionSignals(names)).toEqual({ latitude, longitude }),
  );

  test('drops an outlier without breaking the line, and breaks it where the fix was lost', () => {
    const segments = createSegments(10, (seconds, index) =>
      index === 100 ? [60.002, 10] : seconds >= 30 && seconds < 33 ? [0, 0] : getLapPosition(seconds),
    );
    expect(segments.flat()).toHaveLength(600 - 1 - 30);
    expect(getBreakTimesS(segments)).toEqual([0, 33]);
  });

  test('accepts a slow receiver whose fixes a fast logger repeats', () => {
    expect(getBreakTimesS(createSegments(100, (seconds) => getLapPosition(Math.floor(seconds) * 3)))).toEqual([0]);
  });

  test('fits the circuit without the inaccurate first fixes, and converts pixels back to positions', () => {
    const segments = createSegments(10, (seconds) => (seconds < 10 ? [48, 2] : getLapPosition(seconds)));
    const viewport = fitViewport(segments, FULL_SPAN, size);
    expect(viewport.pxPerM * 200).toBeCloseTo(400 - 2 * 1.6 * 13, -1);
    const roundTripPoint = viewport.toPoint(viewport.toPosition({ x: 123, y: 45 }));
    expect([roundTripPoint.x, roundTripPoint.y]).toEqual([expect.closeTo(123), expect.closeTo(45)]);
    expect(fitViewport(segments, FULL_SPAN, size, viewport)).toBe(viewport);
  });
});

const createOverlapTest = (a) => (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

test('labels of nearby vehicles do not overlap or leave the canvas, even in a corner', async () => {
  const canvasSize = { widthPx: 400, heightPx: 300, remPx: 13 };
  const nearbyOffsets = fc.array(fc.tuple(fc.nat(20), fc.nat(20)), { minLength: 2, maxLength: 3 });
  const property = fc.property(fc.nat(380), fc.nat(280), nearbyOffsets, (x, y, offsets) => {
    const labels = offsets.map(([offsetX, offsetY]) => ({
      text: 'kestrel',
      point: { x: x + offsetX, y: y + offsetY },
    }));
    const boxes = layOutLabels(labels, canvasSize).map(({ box }) => box);
    for (const a of boxes) {
      expect(
        Math.min(a.left, a.top, canvasSize.widthPx - a.right, canvasSize.heightPx - a.bottom),
      ).toBeGreaterThanOrEqual(0);
      expect(boxes.filter(createOverlapTest(a))).toEqual([a]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('gap labels and vehicle labels on a map do not overlap', async () => {
  const context = new Proxy({}, { get: () => () => undefined });
  const surface = { context, widthPx: 400, heightPx: 300, remPx: 13, renderStyle: { palette: {} } };
  const nearbyOffsets = fc.array(fc.tuple(fc.nat(20), fc.nat(20)), { minLength: 2, maxLength: 2 });
  const property = fc.property(fc.nat(380), fc.nat(280), nearbyOffsets, (x, y, offsets) => {
    const vehicles = offsets.map(([offsetX, offsetY]) => ({
      text: 'kestrel',
      point: { x: x + offsetX, y: y + offsetY },
    }));
    const trails = vehicles.map(({ text, point }) => ({
      vehicle: { id: text },
      fixes: [0, 4e6].map((atUs) => ({ ...point, atUs })),
    }));
    const obstacles = paintGaps(surface, { toPoint: (fix) => fix }, trails);
    const boxes = [...obstacles, ...layOutLabels(vehicles, surface, { obstacles }).map(({ box }) => box)];
    expect(boxes).toHaveLength(4);
    for (const box of boxes) expect(boxes.filter(createOverlapTest(box))).toEqual([box]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a label with no free position takes the one with the least overlap', () => {
  const obstacles = [{ left: 90, top: 0, right: 300, bottom: 40 }];
  const [placement] = layOutLabels(
    [{ text: 'kestrel', point: { x: 120, y: 20 } }],
    { widthPx: 300, heightPx: 40, remPx: 13 },
    { obstacles },
  );
  expect(placement.side).toBe('left');
});

test('a small XY plot omits its axis titles to enlarge the plot area', () => {
  const createGTrace = (name) =>
    createTrace(
      [
        [0, -2],
        [1, 2],
      ],
      name,
      { label: name, unit: 'g' },
    );
  const seriesList = [{ x: createGTrace('lateral'), y: createGTrace('longitudinal') }];
  const fitAxes = (sidePx) =>
    new AxesFitter().fit(
      { widthPx: sidePx, heightPx: sidePx, remPx: 13 },
      seriesList,
      { axes: 'auto' },
      FULL_SPAN,
      true,
    );
  expect(fitAxes(300).x.title).toBe('lateral (g)');
  const { x, y } = fitAxes(90);
  expect([x.title, y.title]).toEqual(['', '']);
  expect(x.lengthPx).toBeGreaterThan(55);
  expect(x.ticks.length).toBeGreaterThan(1);
});

test.each([
  [1, 61],
  [40, 7],
])(
  'a redraw that takes %i ms runs %i times in a paused pan of 61 steps, including the last step',
  (durationMs, expectedCount) => {
    let nowMs = 0;
    const throttle = new RedrawThrottle(() => nowMs);
    const traces = [];
    const drawnSteps = [];
    for (let step = 0; step <= 60; step++) {
      nowMs += step < 60 ? 16 : 500;
      const drawAll = () => {
        nowMs += durationMs;
        drawnSteps.push(step);
      };
      throttle.update(
        { span: { fromUs: step, toUs: step + 1e6 }, isLive: false, shouldUpdateReadouts: true },
        traces,
        [],
        { drawAll },
      );
    }
    expect(drawnSteps).toHaveLength(expectedCount);
    expect(drawnSteps.at(-1)).toBe(60);
  },
);

test('playback draws incrementally while scrolling, and redraws fully after a seek', () => {
  const throttle = new RedrawThrottle(() => 0);
  const traces = [createTrace(generatePairs(0, 600, 1))];
  const calls = [];
  const renderer = { drawAll: () => calls.push('all'), drawNewSamples: () => calls.push('incremental') > 0 };
  for (const fromUs of [0.5e6, 0.9e6, 300e6]) {
    const frame = { span: { fromUs, toUs: fromUs + 60.25e6 }, isLive: true, shouldUpdateReadouts: true };
    throttle.update(frame, traces, [], renderer);
  }
  expect(calls).toEqual(['all', 'incremental', 'all']);
});

test.each([
  ['just behind the newest sample', 'all', [59.5, 59.75]],
  ['in an outage that reaches the edge', 'all', [50, 55], 50],
  ['long ago', 'all', [10, 20]],
  ['after the newest sample', 'incremental', [59.75, 60]],
])('samples that arrive %s cause the draw call %j', (_where, expectedCall, [fromS, toS], newestS = 60) => {
  const isLate = ([seconds]) => seconds >= fromS && seconds < toS;
  const samples = generatePairs(0, 60, 20);
  const trace = createTrace(samples.filter((sample) => !isLate(sample) && sample[0] < newestS));
  trace.vehicle.clock = { ...trace.vehicle.clock, offsetUs: 3_600e6 };
  const traces = [createTrace(samples), trace];
  const throttle = new RedrawThrottle(() => 0);
  const calls = [];
  const renderer = { drawAll: () => calls.push('all'), drawNewSamples: () => calls.push('incremental') > 0 };
  const frame = { span: { fromUs: 3_600e6, toUs: 3_660e6 }, isLive: true, shouldUpdateReadouts: true };
  throttle.update(frame, traces, [], renderer);
  trace.series.merge(createColumnsFromPairs(samples.filter(isLate)));
  throttle.update(frame, traces, [], renderer);
  expect(calls).toEqual(['all', expectedCall]);
});
