import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findWinningRules, moveStyleRule } from '../../../src/app/features/layout/style-rules';
import { Raster } from '../../../src/app/rendering/plot/raster';
import { describeRangeExcess } from '../../../src/app/rendering/strip-chart/range-notes';
import { createColourScheme, getVehicleColour } from '../../../src/app/rendering/traces/colour-scheme';
import { createNameExpander, getTraceColour, resolveTraces } from '../../../src/app/rendering/traces/traces';
import { createVehicleData } from '../../../src/app/session/telemetry';
import { describeLoss, getChartCoverage } from '../../../src/app/session/trace-coverage';
import { PALETTES } from '../../../src/app/ui/theme';
import { createStyleResolver } from '../../../src/app/workspace/signal-style';
import { compilePatterns, findWildcardMatches } from '../../../src/protocol/glob';
import { createColumns } from '../../../src/series/columns';
import { Series } from '../../../src/series/series';

/** Returns the traces of each panel in `panels`, which lists their patterns. */
function resolvePanels(panels, names, { vehicleIds = ['pw01'], styles = [] } = {}) {
  const createVehicle = (id) => ({
    ...createVehicleData(id),
    signals: new Map(names.map((name) => [name, new Series()])),
  });
  const vehicles = new Map(vehicleIds.map((id) => [id, createVehicle(id)]));
  const resolveStyle = createStyleResolver(styles, new Map());
  const panelNames = panels.map(createNameExpander([...vehicles.values()]));
  const colours = createColourScheme(panelNames, vehicleIds, (name) => resolveStyle('', name).colour);
  return panels.map((patterns) => resolveTraces(patterns, vehicleIds, { vehicles, resolveStyle, colours }));
}

test.each([
  ['tyre_*_temp', 'tyre_fl_temp', 'Temp fl'],
  ['cell*temp', 'cell_047_temp', 'Temp 047'],
  ['seg?_cell[0-9][0-9]', 'seg2_cell14', 'Temp 2 14'],
  ['oil*', 'oil', 'Temp'],
  ['oil [\\[]C]', 'oil [C]', 'Temp'],
])('a label on %s gives %s the label “%s”', (pattern, name, expected) => {
  expect(createStyleResolver([{ pattern, label: 'Temp' }], new Map())('car', name).label).toBe(expected);
});

test('the wildcard matches and the literal characters of a pattern make up the name', async () => {
  const patterns = fc.string({ unit: fc.constantFrom(...'ab*?'), minLength: 1, maxLength: 5 });
  const names = fc.string({ unit: fc.constantFrom(...'ab'), maxLength: 5 });
  await fc.assert(
    fc.property(patterns, names, (pattern, name) => {
      const characters = [...findWildcardMatches(pattern, name).join('')];
      if (!compilePatterns([pattern])(name)) expect(characters).toEqual([]);
      else expect([...characters, ...pattern.replace(/[*?]/g, '')].sort()).toEqual([...name].sort());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('two signals with one label in a panel also show their names', () => {
  const styles = ['a', 'b'].map((pattern) => ({ pattern, label: 'Motor' }));
  const panels = resolvePanels([['a', 'b'], ['a']], ['a', 'b'], { styles });
  expect(panels.flat().map(({ label }) => label)).toEqual(['Motor (a)', 'Motor (b)', 'Motor']);
});

test('three signals of one corner of two cars have a colour for each signal and a dash pattern for each car', () => {
  const names = ['tyre_fl_temp', 'tyre_fl_pressure', 'brake_fl_temp'];
  const [traces] = resolvePanels([names], names, { vehicleIds: ['pw01', 'pw02'] });
  expect(traces.map(({ colour, dashIndex }) => `${colour} ${dashIndex}`).join()).toBe(
    'blue 0,blue 1,green 0,green 1,pink 0,pink 1',
  );
  for (const palette of Object.values(PALETTES))
    expect(new Set(traces.map((trace) => getTraceColour(trace, palette))).size).toBe(6);
});

test('one signal of two cars has the colours of their map markers, in whichever order they are followed', () => {
  const [traces] = resolvePanels([['speed']], ['speed'], { vehicleIds: ['pw02', 'pw01'] });
  expect(traces.map(({ colour, shadeIndex, dashIndex }) => [colour, shadeIndex, dashIndex])).toEqual([
    [getVehicleColour('pw02', ['pw01', 'pw02']), 0, 1],
    [getVehicleColour('pw01', ['pw01', 'pw02']), 0, 0],
  ]);
});

test('a signal has one colour in all panels, and no neighbour in any of them has it', () => {
  const panels = resolvePanels([['a'], ['b'], ['c', 'b'], ['a', 'b']], ['a', 'b', 'c']);
  expect(panels.map((traces) => traces.map(({ colour }) => colour).join())).toEqual([
    'blue',
    'green',
    'blue,green',
    'blue,green',
  ]);
});

test('colours do not depend on the order in which signals arrived, and are distinct within a panel', async () => {
  const names = ['a1', 'a2', 'b1', 'b2', 'a_fl', 'b_fl', 'a_rr', 'c'];
  const layouts = fc.array(fc.uniqueArray(fc.constantFrom('a*', '*1', '*_fl', ...names), { maxLength: 4 }));
  await fc.assert(
    fc.property(layouts, fc.shuffledSubarray(names, { minLength: names.length }), (panels, shuffledNames) => {
      const getColours = (order) => resolvePanels(panels, order).map((traces) => traces.map(({ colour }) => colour));
      expect(getColours(shuffledNames)).toEqual(getColours(names));
      for (const colours of getColours(names)) expect(new Set(colours).size).toBe(colours.length);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('signals to which a rule gives one colour differ in shade and dash pattern', () => {
  const [traces] = resolvePanels([['t*']], ['t1', 't2', 't3', 't4'], { styles: [{ pattern: 't*', colour: 'cyan' }] });
  expect(traces.map(({ colour, shadeIndex, dashIndex }) => [colour, shadeIndex, dashIndex])).toEqual(
    [0, 1, 2, 3].map((index) => ['cyan', index, index]),
  );
});

test('between dashes, a line is faint but unbroken, and a spike is drawn in full', () => {
  const raster = new Raster();
  raster.reset(10, 100, 0xff000000 | 0);
  const buckets = {
    min: new Float64Array(14).fill(10),
    max: new Float64Array(14).fill(10),
    isIsolated: new Uint8Array(14),
  };
  buckets.max[9] = 90;
  const scale = { range: { min: 0, max: 100 }, topPx: 0, bottomPx: 100 };
  raster.drawLine(buckets, scale, { pixel: 0xffffffff | 0, widthPx: 2, isBetweenDashes: () => true });
  const getBrightness = (x, y) => raster.pixels[y * 10 + x] & 255;
  expect([getBrightness(1, 90), getBrightness(7, 11)]).toEqual([63, 255]);
});

test('a trace that leaves a fixed range is named with its peak', () => {
  const [[trace]] = resolvePanels([['oil']], ['oil'], { styles: [{ pattern: 'oil', unit: '°C' }] });
  trace.series.merge(createColumns([1e6, 2e6, 3e6], [90, 132, 95]));
  const scales = [{ traces: [trace], range: { min: 0, max: 120 }, isFixed: true, limits: [] }];
  const span = { fromUs: 0, toUs: 4e6 };
  expect(['max', 'min'].map((side) => describeRangeExcess(scales, span, side))).toEqual([
    'Above the range: oil 132 °C',
    '',
  ]);
});

const createSpans = (...kinds) =>
  kinds.map((kind, index) => ({ kind, fromUs: index * 10e6, toUs: (index + 1) * 10e6 }));

test('the time before a car first sent is not a gap, unless it has sent nothing', () => {
  const getKinds = (...kinds) =>
    getChartCoverage(
      [{ vehicle: createVehicleData('car'), name: 'a' }],
      [{ vehicle: 'car', pattern: '*', spans: createSpans(...kinds) }],
    ).map(({ kind }) => kind);
  expect(getKinds('silent', 'backfilled', 'silent', 'live')).toEqual(['backfilled', 'silent', 'live']);
  expect(getKinds('silent')).toEqual(['silent']);
});

test('a loss is described by its part that is in view', () => {
  const spans = createSpans('lost', 'live', 'lost', 'pending');
  expect(describeLoss(spans, { fromUs: 8e6, toUs: 40e6 })).toBe('12 s of data lost in 2 gaps');
  expect(describeLoss(spans, { fromUs: 10e6, toUs: 20e6 })).toBe('');
});

test('the last matching rule that sets a field wins it, and moving a rule changes that', () => {
  const styles = [
    { pattern: '*_temp', unit: '°C', decimals: 0 },
    { pattern: 'oil_temp', unit: 'K' },
  ];
  const getWinners = (rules) =>
    findWinningRules(rules, ['oil_temp', 'air_temp']).map(
      ({ field, pattern, names }) => `${field} ${pattern} ${names}`,
    );
  expect(getWinners(styles)).toEqual([
    'unit oil_temp oil_temp',
    'unit *_temp air_temp',
    'decimals *_temp oil_temp,air_temp',
  ]);
  expect(getWinners(moveStyleRule({ styles }, '*_temp', 1).styles)[0]).toBe('unit *_temp oil_temp,air_temp');
  expect(moveStyleRule({ styles }, 'oil_temp', -1).styles).toEqual(styles.toReversed());
  expect(moveStyleRule({ styles }, '*_temp', -1).styles).toEqual(styles);
});

test('a span in which the relay dropped a signal is lost in the charts of that signal and its channels only', () => {
  const rejectedSpans = new Map([['a', [{ fromUs: 2e6, toUs: 4e6 }]]]);
  const vehicle = { ...createVehicleData('car'), rejectedSpans, channels: new Map([['twice_a', ['a']]]) };
  const coverage = [{ vehicle: 'car', pattern: '*', spans: createSpans('live') }];
  const describeChart = (name) =>
    describeLoss(getChartCoverage([{ vehicle, name }], coverage), { fromUs: 0, toUs: 10e6 });
  expect(['a', 'twice_a', 'b'].map(describeChart)).toEqual(['2 s of data lost', '2 s of data lost', '']);
});
