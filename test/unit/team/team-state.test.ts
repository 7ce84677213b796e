import { expect, test } from 'vitest';
import { createDemoLayout } from '../../../src/app/features/layout/demo-layout';
import { renumberDuplicates } from '../../../src/app/session/marker-numbers';
import { openServerMarkers } from '../../../src/app/session/server-markers';
import { getValues, setEntries } from '../../../src/app/storage/entries';
import { createPage, createPanel, updatePanel } from '../../../src/app/workspace/edits';
import { startLayoutPurges } from '../../../src/relay/team/layout-purger';
import { LayoutVersions } from '../../../src/relay/team/layout-versions';
import { MAX_DOCUMENT_LENGTH, TeamStore } from '../../../src/relay/team/team-store';
import { listRevisions } from '../../../src/team/entry-merge';
import { diffLayout, listLayoutConflicts, readLayout } from '../../../src/team/layout-entries';
import { SharedStorage } from '../../support/shared-storage';
import { createSuggestedLayout, deliverAll, SimulatedRelay, SimulatedScreen } from '../../support/team';

async function createTeam(...options) {
  const relay = new SimulatedRelay();
  const screens = [{ author: 'Strategy' }, { author: 'Chassis' }, ...options].map(
    (option) => new SimulatedScreen(option),
  );
  for (const screen of screens) screen.connect(relay);
  await deliverAll(screens);
  return { relay, screens, deliver: () => deliverAll(screens) };
}

const setPanel = (screen, id, fields) =>
  screen.workspace.edit((layout) => updatePanel(layout, id, (panel) => fields && { ...panel, ...fields }));
const getTitles = (screen) => screen.layout.pages[0].panels.map(({ title }) => title);
const createEntry = (path, value, version = 2 ** 42) => ({
  key: JSON.stringify(path),
  version,
  author: '',
  atMs: 0,
  value,
});

test("the demo's layout survives the conversion to entries, and writing it again changes nothing", () => {
  const store = new TeamStore(() => 1);
  const layout = createDemoLayout();
  expect(store.write('layout', diffLayout([], layout))).toBeUndefined();
  expect(readLayout(store.read('layout').values())).toEqual(layout);
  expect(diffLayout(store.read('layout').values(), layout)).toEqual([]);
});

test('two first edits of the suggested layout both survive', async () => {
  const { screens, deliver } = await createTeam();
  setPanel(screens[0], 'a', { title: 'first' });
  setPanel(screens[1], 'b', { title: 'second' });
  await deliver();
  expect(screens.map(getTitles)).toEqual([
    ['first', 'second'],
    ['first', 'second'],
  ]);
});

test('an edit wins over a later removal that had not seen it, but not over one that had', async () => {
  const { screens, deliver } = await createTeam();
  setPanel(screens[0], 'a', { title: 'edited' });
  setPanel(screens[1], 'a', undefined);
  await deliver();
  expect(getTitles(screens[1])).toEqual(['edited', '']);
  setPanel(screens[1], 'a', undefined);
  await deliver();
  expect(getTitles(screens[0])).toEqual(['']);
});

test("undo takes back only one's own edit, even of a field that another has changed since", async () => {
  const { screens, deliver } = await createTeam();
  const [strategy, chassis] = screens;
  setPanel(strategy, 'a', { title: 'Strategy' });
  setPanel(strategy, 'b', { title: 'Strategy' });
  await deliver();
  setPanel(chassis, 'b', { title: 'Chassis' });
  await deliver();
  strategy.workspace.undo();
  strategy.workspace.undo();
  await deliver();
  expect(screens.map(getTitles)).toEqual([
    ['', 'Chassis'],
    ['', 'Chassis'],
  ]);
});

test('a private page survives a reload and never reaches the relay, and a wall sends nothing', async () => {
  const { relay, screens, deliver } = await createTeam({ isWall: true });
  const [strategy, chassis, wall] = screens;
  strategy.workspace.edit((layout) => ({
    ...layout,
    pages: [{ ...createPage('secret'), isPrivate: true }, ...layout.pages],
  }));
  await deliver();
  setPanel(wall, 'a', { title: 'secret' });
  setPanel(chassis, 'b', { title: 'shared' });
  await deliver();
  strategy.reload();
  strategy.connect(relay);
  await deliver();
  expect(strategy.layout.pages.map(({ name }) => name)).toEqual(['secret', 'Overview']);
  expect(strategy.layout.pages[1].panels[1].title).toBe('shared');
  expect(JSON.stringify([...relay.store.read('layout').values()])).not.toContain('secret');
});

test("a newer client's field survives an older client's edit", async () => {
  const { relay, screens, deliver } = await createTeam();
  setPanel(screens[0], 'a', { title: 'one' });
  await deliver();
  relay.store.merge('layout', [createEntry(['pages', 'overview', 'panels', 'a', 'glow'], { radius: 2 })], 'page');
  await deliver();
  setPanel(screens[1], 'a', { title: 'two' });
  await deliver();
  expect(screens[0].layout.pages[0].panels[0]).toMatchObject({ title: 'two', glow: { radius: 2 } });
});

const PANEL_PATH = ['pages', 'overview', 'panels', 'a'];
test.each([
  ['a wrong type', createEntry([...PANEL_PATH, 'w'], 'wide'), 'Expected number'],
  ['a deleted required field', createEntry([...PANEL_PATH, 'title'], null), 'title is required'],
  ['a removed list', createEntry(['pages'], { removed: 0 }), 'pages is required'],
  ['a duplicate id', createEntry([...PANEL_PATH, 'id'], 'b'), 'differs from the key'],
  ['a newer layout version', createEntry(['version'], 2), 'Expected 1'],
  ['a field below a leaf', createEntry([...PANEL_PATH, 'w', 'x'], 1), 'has no fields'],
  ['a key that is no path', { ...createEntry([], 1), key: 'pages' }, 'not a path'],
  ['deep nesting', createEntry(['extra'], JSON.parse('['.repeat(40) + ']'.repeat(40))), 'nested'],
  ['a huge value', createEntry(['extra'], 'x'.repeat(200_000)), 'longer than'],
  ['a version that nothing could supersede', createEntry(['extra'], 1, Number.MAX_SAFE_INTEGER), 'version above'],
  [
    'an invalid conflict',
    { ...createEntry([...PANEL_PATH, 'w'], 1), conflicts: [createEntry([], 'wide')] },
    'Expected number',
  ],
  ['an entry that replaces itself', { ...createEntry(['extra'], 1), replaced: [['a', 2 ** 42]] }, 'newer than itself'],
  ['a purge of all pages', { ...createEntry([], true), key: 'purged ["pages"]' }, 'purge is invalid'],
  ['no entry', 7, 'invalid'],
])('the relay refuses %s, and its layout is unchanged', (_name, entry, expectedError) => {
  const store = new TeamStore(() => 1);
  store.write('layout', diffLayout([], createSuggestedLayout()));
  expect(store.merge('layout', [entry], 'page')).toContain(expectedError);
  expect(readLayout(store.read('layout').values())).toEqual(createSuggestedLayout());
});

test('a full layout refuses growth, and still accepts an edit that shrinks it', () => {
  const store = new TeamStore(() => 1);
  const value = 'x'.repeat(100_000);
  const errors = Array.from({ length: 50 }, (_, index) => store.write('layout', [[`["extra${index}"]`, value]]));
  expect(errors.filter((error) => !error)).toHaveLength(Math.floor(MAX_DOCUMENT_LENGTH / value.length));
  expect(errors.at(-1)).toContain('would be larger than');
  expect(store.write('layout', [['["extra0"]', null]])).toBeUndefined();
});

test('removed pages never fill the layout, do not return with an old copy, and can be restored', async () => {
  const { relay, screens } = await createTeam();
  const [editor, offline] = screens;
  startLayoutPurges(relay.store);
  const createLargePage = (id) => ({
    ...createPage(id, [createPanel('strip', [], { id, settings: { text: 'x'.repeat(100_000) } })]),
    id,
  });
  const showPage = async (id) => {
    editor.workspace.edit((layout) => ({ ...layout, pages: [createLargePage(id)] }));
    await deliverAll([editor]);
  };
  await showPage('first');
  await deliverAll(screens);
  offline.disconnect();
  for (let index = 0; index < 12; index++) await showPage(`${index}`);
  expect(JSON.stringify([...relay.store.read('layout').values()]).length).toBeLessThan(700_000);
  relay.store.merge('layout', [...offline.team.getDocument('layout').entries.values()], 'replica');
  offline.connect(relay);
  await deliverAll(screens);
  expect(offline.team.getDocument('layout').entries).toEqual(relay.store.read('layout'));
  expect(offline.layout.pages.map(({ id }) => id)).toEqual(['11']);
  await showPage('first');
  await deliverAll(screens);
  expect(offline.layout.pages).toEqual([createLargePage('first')]);
});

test('the relay keeps the layout from before each burst of edits, and thins out the recent ones first', () => {
  let nowMs = 1e12;
  const store = new TeamStore(() => nowMs);
  const history = new LayoutVersions(store, () => {});
  const renamePage = (name, pauseMs) => {
    nowMs += pauseMs;
    const layout = createSuggestedLayout();
    layout.pages[0].name = name;
    store.write('layout', diffLayout(store.read('layout').values(), layout), 'Strategy');
  };
  for (const name of ['M', 'Mo', 'Monday']) renamePage(name, 200);
  renamePage('Tuesday', 86_400_000);
  expect(history.listSummaries()).toMatchObject([{ author: 'Strategy', pageNames: ['Monday'] }]);
  for (let index = 0; index < 150; index++) renamePage(`Edit ${index}`, 5_000);
  const names = history.listSummaries().map(({ pageNames }) => pageNames[0]);
  expect([names.length, names[0], names.at(-1)]).toEqual([100, 'Edit 148', 'Monday']);
});

test("markers that were stored earlier stay in the browser, and another tab's edits are not published again", async () => {
  const { screens, deliver } = await createTeam();
  const storage = new SharedStorage();
  const backend = storage.createBackend();
  const openStore = (...parameters) => openServerMarkers('', () => {}, ...parameters);
  const otherTab = openStore(undefined, storage.createBackend());
  const addMarker = (store, id) => setEntries(store, [[id, { id, atUs: 1, note: '' }]]);
  addMarker(otherTab, 'earlier');
  const store = openStore(screens[0].team, backend);
  addMarker(otherTab, 'other');
  backend.deliverEvent();
  addMarker(store, 'own');
  await deliver();
  expect(getValues(store.getState()).map(({ id }) => id)).toEqual(['earlier', 'other', 'own']);
  expect(screens[1].markers.map(({ id }) => id)).toEqual(['own']);
});

const CONCURRENT_MARKER_EDITS = [
  ['a move and a note', { atUs: 9 }, { note: 'Smoke' }, [{ atUs: 9, note: 'Smoke' }]],
  [
    'two notes',
    { note: 'Lock-up' },
    { note: 'Smoke' },
    [{ note: expect.toBeOneOf(['Lock-up / Smoke', 'Smoke / Lock-up']) }],
  ],
  ['equal notes', { note: 'Smoke' }, { note: 'Smoke' }, [{ note: 'Smoke' }]],
  ['a deletion and a note', null, { note: 'Smoke' }, [{ atUs: 1, note: 'Smoke' }]],
  ['a deletion and a move', null, { atUs: 9 }, []],
].flatMap(([title, first, second, expected]) => [
  [title, [first, second], expected],
  [`${title}, reversed`, [second, first], expected],
]);

test.each(CONCURRENT_MARKER_EDITS)('two screens merge %s', async (_title, edits, expected) => {
  const { screens, deliver } = await createTeam();
  screens[0].setMarker('a', { note: 'Kerb' });
  await deliver();
  for (const [index, screen] of screens.entries()) screen.setMarker('a', edits[index]);
  await deliver();
  expect(screens[0].markers).toMatchObject(expected);
  expect(screens[1].markers).toEqual(screens[0].markers);
  screens[0].setMarker('a', { note: 'Agreed' });
  await deliver();
  expect(screens[1].markers).toMatchObject([{ note: 'Agreed' }]);
});

test.each(CONCURRENT_MARKER_EDITS)('two windows without a team merge %s', (_title, edits, expected) => {
  const storage = new SharedStorage();
  const backends = [storage.createBackend(), storage.createBackend()];
  const stores = backends.map((backend) => openServerMarkers('', () => {}, undefined, backend));
  const marker = { id: 'a', atUs: 1, note: 'Kerb' };
  setEntries(stores[0], [['a', marker]]);
  backends[1].deliverEvent();
  for (const [index, store] of stores.entries())
    setEntries(store, [['a', edits[index] && { ...marker, ...edits[index] }]]);
  for (const backend of [...backends, ...backends]) backend.deliverEvent();
  for (const store of stores) expect(getValues(store.getState())).toMatchObject(expected);
});

test('a marker that a relay stored as one entry opens, and its note can be changed', async () => {
  const { relay, screens, deliver } = await createTeam();
  const value = { id: 'a', atUs: 1, note: 'Kerb' };
  relay.store.merge('markers', [{ key: 'a', version: 1, author: '', atMs: 1, value }], 'disk');
  await deliver();
  expect(screens[0].markers).toEqual([value]);
  screens[0].setMarker('a', { note: '' });
  await deliver();
  expect(screens[1].markers).toEqual([{ ...value, note: '' }]);
});

test('concurrent values of one layout field are listed until it is set again or its panel is removed', async () => {
  const { relay, screens, deliver } = await createTeam();
  const listConflicts = () =>
    listLayoutConflicts(relay.store.read('layout')).map((entry) =>
      listRevisions(entry)
        .map(({ value }) => value)
        .sort(),
    );
  for (const [index, screen] of screens.entries()) for (const id of 'ab') setPanel(screen, id, { title: id + index });
  await deliver();
  expect(listConflicts()).toEqual([
    ['a0', 'a1'],
    ['b0', 'b1'],
  ]);
  setPanel(screens[0], 'a', { title: 'agreed' });
  setPanel(screens[1], 'b', undefined);
  await deliver();
  expect(listConflicts()).toEqual([]);
});

test('markers that two screens numbered alike get different numbers', () => {
  const markers = [1, 1, 2, 4].map((number, index) => ({ id: `${index}`, atUs: index, note: '', number }));
  expect(renumberDuplicates(markers).map(({ number }) => number)).toEqual([1, 3, 2, 4]);
});

test('concurrent additions beyond the limit of channels still give a valid layout', async () => {
  const { relay, screens, deliver } = await createTeam();
  const addChannels = (screen, names) =>
    screen.workspace.edit((layout) => ({
      ...layout,
      channels: [...layout.channels, ...names.map((name) => ({ name, expression: 'speed' }))],
    }));
  addChannels(
    screens[0],
    Array.from({ length: 199 }, (_, index) => `c${index}`),
  );
  await deliver();
  for (const [index, screen] of screens.entries()) addChannels(screen, [`extra${index}`]);
  await deliver();
  expect(readLayout(relay.store.read('layout').values()).channels).toHaveLength(200);
  expect(screens[0].layout.channels).toEqual(screens[1].layout.channels);
});
