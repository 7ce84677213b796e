import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyArrowKey, applyGesture } from '../../../src/app/features/layout/arrange';
import {
  formatBits,
  formatStates,
  parseBits,
  parseStates,
  updateStyleRule,
} from '../../../src/app/features/layout/style-rules';
import { createCharts, createDefaultLayout, createDefaultPage } from '../../../src/app/workspace/default-page';
import { createLayout, createPage, createPanel, rectsOverlap, removeSignal } from '../../../src/app/workspace/edits';
import { parseLayout } from '../../../src/app/workspace/parse-layout';
import { createStyleResolver } from '../../../src/app/workspace/signal-style';
import { compilePatterns } from '../../../src/protocol/glob';

const createTiledPage = (count) =>
  createPage(
    'A',
    Array.from({ length: count }, (_, index) => createPanel('strip', [], { id: `p${index}` })),
  );
const toSignals = (names) => names.map((name) => ({ name }));
const createCellNames = (quantity) => Array.from({ length: 96 }, (_, index) => `bms_cell${index}_${quantity}`);
const getPanelArea = ({ panels }) => panels.reduce((sum, { w, h }) => sum + w * h, 0);

function expectValidRects({ panels }) {
  for (const panel of panels) {
    expect(Math.min(panel.w, panel.h)).toBeGreaterThan(0);
    expect(panel.x + panel.w).toBeLessThanOrEqual(24);
    expect(panels.filter((other) => rectsOverlap(panel, other))).toEqual([panel]);
  }
}

describe('panel arrangement', () => {
  it('tiles any number of panels over exactly one screen', () => {
    for (const count of [1, 2, 3, 4, 5, 7, 11, 19, 33, 144, 145, 192]) {
      expectValidRects(createTiledPage(count));
      expect(getPanelArea(createTiledPage(count))).toBe(24 * 24);
    }
  });

  it('never leaves panels overlapping or outside the grid', async () => {
    const delta = fc.integer({ min: -30, max: 30 });
    const gestures = fc.array(fc.tuple(fc.nat(6), fc.constantFrom('move', 'resize'), delta, delta));
    const property = fc.property(gestures, (generated) =>
      expectValidRects(
        generated.reduce(
          (page, [index, ...gesture]) => applyGesture(page, `p${index}`, ...gesture),
          createTiledPage(7),
        ),
      ),
    );
    await fc.assert(property, { seed: 1 });
  });

  it('keeps a full page full when a panel grows or swaps with one of the same size', () => {
    const resized = applyGesture(createTiledPage(6), 'p0', 'resize', 3, 0);
    expect(resized.panels.slice(0, 2)).toMatchObject([{ w: 15 }, { x: 15, y: 0, w: 9 }]);
    expect(applyArrowKey(createTiledPage(6), 'p0', 'move', 1, 0).panels.slice(0, 2)).toMatchObject([
      { x: 12, y: 0 },
      { x: 0, y: 0 },
    ]);
  });

  it('moves a panel past a taller one with one arrow key press', () => {
    const page = applyGesture(createTiledPage(2), 'p0', 'resize', 0, -6);
    expect(applyArrowKey(page, 'p0', 'move', 0, 1).panels.map(({ y }) => y)).toEqual([12, 0]);
  });
});

it('removes one signal of a glob and keeps the others', () => {
  const layout = createLayout([createPage('A', [createPanel('strip', ['speed', 'tyre_*'], { id: 'p' })])]);
  const displayedNames = ['speed', 'tyre_fl', 'tyre_fr', 'tyre_[a]'];
  const getSignalsWithout = (name) => removeSignal(layout, 'p', name, displayedNames).pages[0].panels[0].signals;
  expect(getSignalsWithout('speed')).toEqual(['tyre_*']);
  expect(displayedNames.filter(compilePatterns(getSignalsWithout('tyre_fl')))).toEqual([
    'speed',
    'tyre_fr',
    'tyre_[a]',
  ]);
});

describe('the default page', () => {
  const carSignals = [
    ...toSignals(['ecu_speed', 'ecu_state', 'inv_faults', 'gps_lat', 'gps_lon', 'imu_accel_lat', 'imu_accel_long']),
    ...toSignals([...createCellNames('temp'), ...createCellNames('voltage'), 'tcm_ping']),
    { name: 'T1', unit: '°C' },
    { name: 'motorTemp' },
  ];

  it('groups signals by name and unit, and chooses a suitable panel kind', () => {
    const { panels } = createDefaultPage(carSignals);
    expect(panels.map(({ kind, signals }) => [kind, ...signals].join(' '))).toEqual([
      'strip ecu_speed',
      'strip motorTemp T1',
      'strip imu_accel_lat imu_accel_long',
      'strip tcm_ping',
      'states ecu_state inv_faults',
      'map gps_lat gps_lon ecu_speed',
      'heat bms_cell[0-9]*_temp',
      'heat bms_cell[0-9]*_voltage',
    ]);
    expect(createDefaultPage(carSignals.toReversed()).panels).toEqual(panels);
  });

  it('subscribes to all signals of a small car, and a bounded number of a large one', () => {
    const fewNames = ['a', 'can/b'];
    expect(fewNames.filter(compilePatterns(createDefaultLayout(toSignals(fewNames)).signals))).toEqual(fewNames);
    const manyNames = Array.from({ length: 20_000 }, (_, index) => `node${index % 7}_${index.toString(36)}_temp`);
    const { signals, pages } = createDefaultLayout(toSignals(manyNames));
    const isSubscribed = compilePatterns([...signals, ...pages[0].panels.flatMap((panel) => panel.signals)]);
    expect(manyNames.filter(isSubscribed).length).toBeLessThan(1100);
  });

  it('fills one screen and passes validation for arbitrary signal names', async () => {
    const word = fc.oneof(
      fc.constantFrom('speed', 'lat', 'lon', 'state', '_', '__proto__', '[', '*', ',', '1'),
      fc.string(),
    );
    const names = fc.uniqueArray(
      fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join('')),
      { minLength: 2, maxLength: 60, size: 'max' },
    );
    const property = fc.property(names, (generated) => {
      const charts = createPage('Charts', createCharts(toSignals(generated)));
      for (const page of [createDefaultPage(toSignals(generated)), charts]) {
        expectValidRects(page);
        expect(getPanelArea(page)).toBe(24 * 24);
        expect(parseLayout(createLayout([page])).pages).toEqual([page]);
      }
    });
    await fc.assert(property, { seed: 1 });
  });

  it('shows every signal from the URL if they fit on one screen', () => {
    const names = Array.from({ length: 48 }, (_, index) => `${'abcdefghijkl'[index >> 2]}_${'wxyz'[index % 4]}_temp`);
    expect(
      createCharts(toSignals(names))
        .flatMap(({ signals }) => signals)
        .sort(),
    ).toEqual(names);
  });
});

describe('signal styles', () => {
  it('give a name precedence over a glob added later, and are removed when empty', () => {
    let layout = updateStyleRule(createLayout([]), 'oil_temp', { unit: 'K' });
    layout = updateStyleRule(layout, '*_temp', { unit: '°C', decimals: 0 });
    expect(createStyleResolver(layout.styles, new Map())('car', 'oil_temp')).toMatchObject({ unit: 'K', decimals: 0 });
    expect(updateStyleRule(layout, 'oil_temp', { unit: undefined }).styles).toHaveLength(1);
  });

  it('parse state and bit names from typed text', () => {
    expect(parseStates('-1 = Reverse,0x10=Ready, armed, ')).toEqual({
      value: [
        [-1, 'Reverse'],
        [16, 'Ready, armed'],
      ],
    });
    expect(parseStates('Off')).toHaveProperty('error');
    expect(parseStates('1=A, 1=B')).toEqual({ error: '1 has two names.' });
    expect(parseBits('2=Trip')).toEqual({ value: ['', '', 'Trip'] });
    expect(formatBits(['', '', 'Trip'])).toBe('2=Trip');
    expect(parseBits('53=High')).toEqual({ error: 'Bits count from 0 to 52.' });
  });

  it('round-trip state names through formatting and parsing', async () => {
    const value = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0);
    const states = fc.uniqueArray(fc.tuple(value, fc.stringMatching(/^\w[\w ,]*\w$/)), {
      minLength: 1,
      selector: ([number]) => number,
    });
    await fc.assert(
      fc.property(
        states,
        (generated) => void expect(parseStates(formatStates(generated))).toEqual({ value: generated }),
      ),
      { seed: 1 },
    );
  });
});
