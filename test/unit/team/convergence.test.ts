import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  addPanel,
  addSignals,
  createPage,
  createPanel,
  movePage,
  removePage,
  updatePage,
  updatePanel,
} from '../../../src/app/workspace/edits';
import { listRevisions, mergeEntry, replaceEntry } from '../../../src/team/entry-merge';
import { listLayoutConflicts } from '../../../src/team/layout-entries';
import { getFuzzOptions } from '../../support/fuzz';
import { deliverAll, SimulatedRelay, SimulatedScreen } from '../../support/team';

const pickItem = (items, index) => items[index % items.length];
const pickPanelId = (layout, index) =>
  pickItem(
    layout.pages.flatMap(({ panels }) => panels),
    index,
  )?.id;
const createRule = (id, fields = {}) => ({
  id,
  name: id,
  severity: 'warning',
  kind: 'limit',
  signal: 'x',
  above: 1,
  ...fields,
});

/** Each takes the layout, an index and a unique name. None of these removes anything. */
const ADDITIONS = {
  addPage: (layout, _index, id) => ({ ...layout, pages: [...layout.pages, { ...createPage(id), id }] }),
  addPanel: (layout, index, id) => addPanel(layout, pickItem(layout.pages, index).id, createPanel('strip', [], { id })),
  addSignal: (layout, index, id) => addSignals(layout, pickPanelId(layout, index), [id]),
  addRule: (layout, _index, id) => ({ ...layout, alarms: [...layout.alarms, createRule(id)] }),
  addStyle: (layout, _index, id) => ({ ...layout, styles: [{ pattern: id, decimals: 1 }, ...layout.styles] }),
};
const OTHER_EDITS = {
  movePage: (layout, index) => movePage(layout, pickItem(layout.pages, index).id, index % 3),
  removePage: (layout, index) => removePage(layout, pickItem(layout.pages, index).id),
  removePanel: (layout, index) => updatePanel(layout, pickPanelId(layout, index), () => undefined),
  setTitle: (layout, index, title) => updatePanel(layout, pickPanelId(layout, index), (panel) => ({ ...panel, title })),
  untile: (layout, index) =>
    updatePage(layout, pickItem(layout.pages, index).id, (page) => ({ ...page, isTiled: false })),
  setRule: (layout, index) => {
    const { signal, above, ...common } = createRule('shared');
    const kinds = [
      { signal, above },
      { kind: 'no-data', signal, seconds: 2 },
      { kind: 'expression', expression: 'x' },
    ];
    return {
      ...layout,
      alarms: [...layout.alarms.filter(({ id }) => id !== 'shared'), { ...common, ...pickItem(kinds, index) }],
    };
  },
  setLaps: (layout, index, signal) => ({
    ...layout,
    laps: index % 3 ? { source: { kind: 'counter', signal }, traceSignals: [signal] } : undefined,
  }),
};
/** Each takes a screen, an index and a unique name. All screens edit the same two markers. */
const MARKER_EDITS = {
  appendToNote(screen, index, name) {
    const id = `m${index % 2}`;
    screen.setMarker(id, { note: (screen.markers.find((marker) => marker.id === id)?.note ?? '') + name });
  },
  moveMarker: (screen, index) => screen.setMarker(`m${index % 2}`, { atUs: index }),
  deleteMarker: (screen, index) => screen.setMarker(`m${index % 2}`, null),
};
const NETWORK_EVENTS = [
  'send',
  'send',
  'receive',
  'receive',
  'connect',
  'connect',
  'disconnect',
  'reload',
  'replicate',
  'drop',
  'restart',
];

function createSchedule(editNames) {
  const type = fc.oneof(
    fc.constantFrom(...editNames),
    fc.constantFrom(...NETWORK_EVENTS),
    fc.constantFrom(...NETWORK_EVENTS),
  );
  return fc.array(fc.record({ type, screenIndex: fc.nat(2), index: fc.nat(20) }), { minLength: 20, maxLength: 60 });
}

/** Runs `schedule` on three laptops with wrong clocks, a wall and two replicas, and then heals the network. */
async function runSchedule(schedule) {
  const brokerQueue = [];
  const relays = [new SimulatedRelay(brokerQueue), new SimulatedRelay(brokerQueue)];
  const laptops = [0, -3_600_000, 86_400_000].map(
    (clockErrorMs, index) => new SimulatedScreen({ author: `user ${index}`, clockErrorMs }),
  );
  const screens = [...laptops, new SimulatedScreen({ isWall: true })];
  const replicate = ({ topic, payload }) => {
    for (const relay of relays) relay.replicator.handleMessage(topic, Buffer.from(payload));
  };
  const addedNames = [];
  /** The notes and titles that no user has deleted or replaced after seeing them. */
  const unreplacedNames = new Set();
  const deleteSeenNames = (seen) => {
    for (const name of JSON.stringify(seen ?? '').match(/name\d+_/g) ?? []) unreplacedNames.delete(name);
  };
  for (const [index, screen] of screens.entries()) screen.connect(pickItem(relays, index));
  for (const [step, { type, screenIndex, index }] of schedule.entries()) {
    const screen = laptops[screenIndex];
    const edit = ADDITIONS[type] ?? OTHER_EDITS[type];
    if (edit) {
      const { layout } = screen;
      const expected = edit(layout, index, `name${step}_`);
      screen.workspace.edit(() => expected);
      await Promise.resolve();
      expect(screen.layout).toEqual(expected);
      if (type in ADDITIONS) addedNames.push(`name${step}_`);
    } else if (type in MARKER_EDITS) {
      if (type === 'appendToNote') unreplacedNames.add(`name${step}_`);
      if (type === 'deleteMarker') deleteSeenNames(screen.markers.find(({ id }) => id === `m${index % 2}`));
      MARKER_EDITS[type](screen, index, `name${step}_`);
    } else if (type === 'setFirstTitle') {
      deleteSeenNames(screen.team.getDocument('layout').entries.get('["pages","overview","panels","a","title"]'));
      unreplacedNames.add(`name${step}_`);
      screen.workspace.edit((layout) => OTHER_EDITS.setTitle(layout, 0, `name${step}_`));
    } else if (type === 'undo') screen.workspace.undo();
    else if (type === 'send') screen.deliverToRelay();
    else if (type === 'receive') screen.deliverToScreen(1 + index);
    else if (type === 'connect') screen.connect(pickItem(relays, index));
    else if (type === 'restart') pickItem(relays, index).restart();
    else if (type === 'replicate') brokerQueue.splice(index % brokerQueue.length, 1).forEach(replicate);
    else if (type === 'drop') brokerQueue.splice(index % brokerQueue.length, 1);
    else screen[type]();
    await Promise.resolve();
  }

  for (const [index, screen] of screens.entries()) screen.connect(pickItem(relays, index));
  await deliverAll(screens);
  brokerQueue.length = 0;
  for (let round = 0; round < 2; round++) {
    for (const relay of relays) relay.replicator.reconcile();
    brokerQueue.splice(0).forEach(replicate);
  }
  const lateJoiner = new SimulatedScreen();
  lateJoiner.connect(relays[1]);
  await deliverAll([...screens, lateJoiner]);

  for (const name of ['layout', 'markers']) expect(relays[0].store.read(name)).toEqual(relays[1].store.read(name));
  for (const screen of screens) {
    expect(screen.errors).toEqual([]);
    expect(screen.layout).toEqual(lateJoiner.layout);
    expect(screen.markers).toEqual(lateJoiner.markers);
    expect(screen.team.status.getState().hasUnsharedChanges).toBe(false);
  }
  const conflicts = listLayoutConflicts(lateJoiner.team.getDocument('layout').entries);
  return { layout: lateJoiner.layout, markers: lateJoiner.markers, conflicts, addedNames, unreplacedNames };
}

test('all screens and replicas converge after any partitions, orderings, losses, reloads and restarts', async () => {
  const schedules = createSchedule([...Object.keys({ ...ADDITIONS, ...OTHER_EDITS, ...MARKER_EDITS }), 'undo']);
  await fc.assert(
    fc.asyncProperty(schedules, async (schedule) => void (await runSchedule(schedule))),
    getFuzzOptions(19, 40),
  );
});

test('no concurrent addition is lost', async () => {
  const property = fc.asyncProperty(createSchedule(Object.keys(ADDITIONS)), async (schedule) => {
    const { layout, addedNames } = await runSchedule(schedule);
    for (const name of addedNames) expect(JSON.stringify(layout)).toContain(name);
  });
  await fc.assert(property, getFuzzOptions(20, 20));
});

test('no note or title is lost, unless a user who had seen it replaced it', async () => {
  const schedules = createSchedule([...Object.keys(MARKER_EDITS), 'appendToNote', 'setFirstTitle']);
  const property = fc.asyncProperty(schedules, async (schedule) => {
    const { layout, markers, conflicts, unreplacedNames } = await runSchedule(schedule);
    for (const name of unreplacedNames) expect(JSON.stringify([layout, markers, conflicts])).toContain(name);
  });
  await fc.assert(property, getFuzzOptions(21, 40));
});

test('a merge of entries does not depend on their order or on repetition, also past the limit of writers', async () => {
  const step = fc.record({
    writer: fc.option(fc.nat(24)),
    seenIndexes: fc.array(fc.nat(), { maxLength: 3 }),
    clockMs: fc.nat(9),
  });
  const mergeAll = (entries) => entries.reduce((current, entry) => mergeEntry(entry, current), undefined);
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 40, size: 'max' }), fc.nat(), (steps, cut) => {
    const entries = [];
    for (const [value, { writer, seenIndexes, clockMs }] of steps.entries()) {
      const seen = mergeAll(seenIndexes.flatMap((index) => pickItem(entries, index) ?? []));
      const version = Math.max(clockMs, (seen?.version ?? 0) + 1);
      entries.push(
        replaceEntry('key', { version, author: '', atMs: 0, value, ...(writer && { writer: `w${writer}` }) }, seen),
      );
    }
    const merged = mergeAll(entries);
    const parts = [entries.slice(cut % entries.length), entries.slice(0, 1 + (cut % entries.length))];
    expect(JSON.stringify(mergeAll(parts.map((part) => mergeAll(part.toReversed()))))).toBe(JSON.stringify(merged));
    for (const entry of entries) expect(mergeEntry(entry, merged)).toBe(merged);
    expect(listRevisions(merged)[0].version).toBe(Math.max(...entries.map(({ version }) => version)));
  });
  await fc.assert(property, getFuzzOptions(22, 100));
});
