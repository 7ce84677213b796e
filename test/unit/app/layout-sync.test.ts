import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyGesture } from '../../../src/app/features/layout/arrange';
import { updateStyleRule } from '../../../src/app/features/layout/style-rules';
import { SyncedDocument } from '../../../src/app/storage/synced-document';
import {
  addPanel,
  addSignals,
  createLayout,
  createPage,
  createPanel,
  movePage,
  rectsOverlap,
  removePage,
  updatePage,
  updatePanel,
} from '../../../src/app/workspace/edits';
import { LAYOUT_DOCUMENT_FORMAT } from '../../../src/app/workspace/layout-document';
import { mergeLayouts } from '../../../src/app/workspace/merge';
import { createWorkspace } from '../../../src/app/workspace/workspace';
import { isEqual } from '../../../src/util/equality';

const createChart = (id) => createPanel('strip', [id], { id });
const createInitialLayout = () => ({
  laps: { source: { kind: 'marks' } },
  ...createLayout([
    { ...createPage('A', ['shared', 'perTab0', 'perTab1', 'perTab2'].map(createChart)), id: 'a' },
    { ...createPage('B', ['removable0', 'removable1', 'removable2'].map(createChart)), id: 'b' },
  ]),
});
const createSyncedLayout = (backend, base) => new SyncedDocument(backend, LAYOUT_DOCUMENT_FORMAT, base);
const findPanel = (layout, id) => layout.pages.flatMap((page) => page.panels).find((panel) => panel.id === id);
const createRetitleEdit = (id, title) => (layout) => updatePanel(layout, id, (panel) => ({ ...panel, title }));
const createRemoveEdit = (id) => (layout) => updatePanel(layout, id, () => undefined);
const createResizeEdit = (id) => (layout) => updatePage(layout, 'a', (page) => applyGesture(page, id, 'resize', -2, 1));

/** Each entry returns an edit and a predicate that checks its result. A later edit with the same `key` overrides it. */
const EDITS = [
  (name) => ({
    change: (layout) => addPanel(layout, 'a', createChart(name)),
    isApplied: (layout) => findPanel(layout, name),
  }),
  (name) => ({
    change: (layout) => addPanel(layout, 'b', createChart(name)),
    isApplied: (layout) => findPanel(layout, name),
  }),
  (name) => ({
    change: (layout) => ({ ...layout, pages: [...layout.pages, { ...createPage(name), id: name }] }),
    isApplied: ({ pages }) => pages.some(({ id }) => id === name),
  }),
  (name) => ({
    change: (layout) => addSignals(layout, 'shared', [name]),
    isApplied: (layout) => findPanel(layout, 'shared').signals.includes(name),
  }),
  (name) => ({
    change: (layout) => updateStyleRule(layout, name, { unit: 'V' }),
    isApplied: ({ styles }) => styles.some(({ pattern }) => pattern === name),
  }),
  (name) => ({
    change: (layout) => ({ ...layout, channels: [...layout.channels, { name, expression: '1' }] }),
    isApplied: ({ channels }) => channels.some((channel) => channel.name === name),
  }),
  (name) => ({
    change: (layout) => ({
      ...layout,
      alarms: [...layout.alarms, { id: name, name: 'Hot', kind: 'limit', severity: 'info', signal: 'a' }],
    }),
    isApplied: ({ alarms }) => alarms.some(({ id }) => id === name),
  }),
  (name) => ({
    change: ({ laps: { figures = [], traceSignals = [], ...laps }, ...layout }) => ({
      ...layout,
      laps: {
        ...laps,
        figures: [...figures, { signal: name, statistic: 'max' }],
        traceSignals: [...traceSignals, name],
      },
    }),
    isApplied: ({ laps }) => laps.figures.some(({ signal }) => signal === name) && laps.traceSignals.includes(name),
  }),
  (name, tab) => ({
    key: `style ${tab}`,
    change: (layout) => updateStyleRule(layout, 'shared', { [['label', 'unit', 'note'][tab]]: name }),
    isApplied: ({ styles }) => Object.values(styles.find(({ pattern }) => pattern === 'shared')).includes(name),
  }),
  (name, tab) => ({
    key: `title ${tab}`,
    change: createRetitleEdit(`perTab${tab}`, name),
    isApplied: (layout) => findPanel(layout, `perTab${tab}`).title === name,
  }),
  (_, tab) => ({
    change: createRemoveEdit(`removable${tab}`),
    isApplied: (layout) => !findPanel(layout, `removable${tab}`),
  }),
  (_, tab) => ({ change: createResizeEdit(`perTab${tab}`), isApplied: () => true }),
  () => ({ change: (layout) => movePage(layout, 'b', 0), isApplied: ({ pages }) => pages[0].id === 'b' }),
];

describe('tabs that share a saved layout', () => {
  it('converge and keep every edit, even if each writes before it sees the other writes', async () => {
    const step = fc.record({ tab: fc.nat(2), edit: fc.option(fc.nat(EDITS.length - 1), { freq: 3 }) });
    const property = fc.property(fc.array(step, { maxLength: 24, size: 'max' }), (steps) => {
      let stored = null;
      // As in a browser, each process has its own copy of storage, which receives the other processes' writes later.
      const tabs = [0, 1, 2].map(() => {
        const tab = { copy: null, layout: createInitialLayout() };
        const write = (text) => {
          stored = text;
          tab.copy = text;
        };
        return Object.assign(tab, {
          syncedLayout: createSyncedLayout({ read: () => tab.copy, write }, tab.layout),
        });
      });
      const receiveStorageEvent = (tab) => {
        tab.copy = stored;
        tab.layout = tab.syncedLayout.sync(tab.layout);
      };
      const checksByKey = new Map();
      for (const [index, { tab, edit }] of steps.entries()) {
        if (edit === null) receiveStorageEvent(tabs[tab]);
        else {
          const { key = index, change, isApplied } = EDITS[edit](`name${index}`, tab);
          const changed = change(tabs[tab].layout);
          if (!isEqual(changed, tabs[tab].layout)) checksByKey.set(key, isApplied);
          tabs[tab].layout = tabs[tab].syncedLayout.sync(changed);
        }
      }
      for (let round = 0; round < 2; round++) tabs.forEach(receiveStorageEvent);
      const convergedText = stored;
      tabs.forEach(receiveStorageEvent);
      expect(stored).toBe(convergedText);
      for (const { layout } of tabs) {
        expect(layout).toMatchObject(tabs[0].layout);
        expect([...checksByKey].filter(([, isApplied]) => !isApplied(layout)).map(([key]) => key)).toEqual([]);
        for (const { panels } of layout.pages)
          for (const panel of panels) expect(panels.filter((other) => rectsOverlap(panel, other))).toEqual([panel]);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('keep a panel that one tab edited while another removed the panel or its page', () => {
    const local = createRetitleEdit('removable0', 'Local')(createInitialLayout());
    for (const remote of [
      createRemoveEdit('removable0')(createInitialLayout()),
      removePage(createInitialLayout(), 'b'),
    ]) {
      expect(findPanel(mergeLayouts(createInitialLayout(), local, remote), 'removable0').title).toBe('Local');
      expect(findPanel(mergeLayouts(createInitialLayout(), remote, local), 'removable0').title).toBe('Local');
    }
  });

  it('keep positions that one tab set while another added a panel to the tiled page', () => {
    const merged = mergeLayouts(
      createInitialLayout(),
      addPanel(createInitialLayout(), 'a', createChart('new')),
      createResizeEdit('perTab2')(createInitialLayout()),
    );
    expect(findPanel(merged, 'perTab2')).toMatchObject({ w: 22, h: 7 });
    expect(findPanel(merged, 'new')).toBeDefined();
  });

  it('do not overwrite an unreadable layout, and save all edits once storage is no longer full', () => {
    const storage = { text: '{"revision":1,"writes":[],"layout":{"version":2}}', isFull: false };
    const write = (text) => {
      if (storage.isFull) throw new Error('full');
      storage.text = text;
    };
    const syncedLayout = createSyncedLayout({ read: () => storage.text, write }, createInitialLayout());
    const edited = createRetitleEdit('shared', 'Edited')(createInitialLayout());
    expect(() => syncedLayout.sync(edited)).toThrow('newer Pitwall');
    expect(storage.text).toContain('"version":2');
    Object.assign(storage, { text: null, isFull: true });
    expect(() => syncedLayout.sync(edited)).toThrow('full');
    storage.isFull = false;
    syncedLayout.sync(edited);
    expect(findPanel(JSON.parse(storage.text).layout, 'shared').title).toBe('Edited');
  });

  it('never save a temporary page', () => {
    const texts = [null];
    const workspace = createWorkspace(createInitialLayout());
    const syncedLayout = createSyncedLayout(
      { read: () => texts.at(-1), write: (text) => texts.push(text) },
      createInitialLayout(),
    );
    workspace.showTemporaryPage(createPage('Log', [createChart('logged')]));
    workspace.edit(createRetitleEdit('shared', 'Edited'));
    expect(syncedLayout.sync(workspace.getState().layout).pages).toHaveLength(3);
    expect(JSON.parse(texts.at(-1)).layout.pages.map(({ name }) => name)).toEqual(['A', 'B']);
  });
});

describe('undo', () => {
  it("reverts this tab's edit but not another tab's, and redo reapplies it", () => {
    const workspace = createWorkspace(createInitialLayout());
    workspace.edit(createRemoveEdit('perTab0'));
    workspace.setState({ layout: createRetitleEdit('perTab1', 'Remote')(workspace.getState().layout) });
    workspace.undo();
    expect(workspace.getState().layout).toEqual(createRetitleEdit('perTab1', 'Remote')(createInitialLayout()));
    workspace.redo();
    expect(workspace.getState().layout).toEqual(
      createRemoveEdit('perTab0')(createRetitleEdit('perTab1', 'Remote')(createInitialLayout())),
    );
  });

  it('does not restore the page of a closed log', () => {
    const workspace = createWorkspace(createInitialLayout());
    const removeLogPage = workspace.showTemporaryPage(createPage('Log', [createChart('logged')]));
    workspace.edit(createRetitleEdit('logged', 'Changed'));
    removeLogPage();
    workspace.undo();
    expect(workspace.getState().layout).toEqual(createInitialLayout());
  });
});

it('rejects an edit that would make the layout invalid', () => {
  const workspace = createWorkspace(createInitialLayout());
  const errorMessages = [];
  workspace.rejectedEdits.subscribe(({ message }) => errorMessages.push(message));
  workspace.plotSignals(
    Array.from({ length: 600 }, (_, index) => `s${index}`),
    'shared',
  );
  expect(errorMessages).toEqual(['panel 1 on page “A” has more than 512 signals']);
  expect(workspace.getState().layout).toEqual(createInitialLayout());
});
