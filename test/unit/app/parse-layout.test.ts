import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import * as fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import { ExtensionRegistry } from '../../../src/app/extension-api/feature';
import { FEATURES } from '../../../src/app/feature-list';
import { appendLayout } from '../../../src/app/features/layout/import-layout';
import { readLayoutFile } from '../../../src/app/features/layout/layout-file';
import { mergeEditedSettings, omitInvalidSettings } from '../../../src/app/features/layout/panel-settings';
import { createShareUrl, decodeLayout, encodeLayout } from '../../../src/app/features/layout/share-url';
import { createLayout, createPage, createPanel, rectsOverlap } from '../../../src/app/workspace/edits';
import { LayoutError, parseLayout } from '../../../src/app/workspace/parse-layout';
import { createMutatedTextArbitrary, getFuzzOptions, JSON_FRAGMENTS } from '../../support/fuzz';

const fixtureText = readFileSync(new URL('../../support/fixtures/layout-version-1.json', import.meta.url), 'utf8');
const readVersion1Fixture = () => JSON.parse(fixtureText);
const openLayoutFile = (json) => readLayoutFile(new Blob([typeof json === 'string' ? json : JSON.stringify(json)]));

describe('a layout of version 1', () => {
  it('opens with all its content, including unknown kinds, settings and fields', async () => {
    expect(await openLayoutFile(fixtureText)).toMatchObject(readVersion1Fixture());
  });

  it("has settings that still pass their panels' schemas", () => {
    const knownPanels = readVersion1Fixture()
      .pages.flatMap((page) => page.panels)
      .filter(({ kind }) => new ExtensionRegistry(FEATURES).findPanel(kind));
    expect(knownPanels.length).toBeGreaterThan(1);
    for (const { kind, settings } of knownPanels)
      expect(v.parse(new ExtensionRegistry(FEATURES).findPanel(kind).settings, settings)).toMatchObject(settings);
  });

  it('round-trips through a share link', async () => {
    expect(await decodeLayout(await encodeLayout(await openLayoutFile(fixtureText)))).toMatchObject(
      readVersion1Fixture(),
    );
  });

  it("is appended to another layout without changing that layout's pages or rules", async () => {
    const userLayout = {
      ...createLayout([createPage('Driver', [createPanel('strip', ['a'])])], ['a*']),
      styles: [{ pattern: '*_temp', unit: 'K' }],
      channels: [{ name: 'power', expression: 'volts * amps' }],
      alarms: [{ id: 'power', name: 'Mine', kind: 'limit', severity: 'info', signal: 'power', above: 1 }],
      laps: { source: { kind: 'counter', signal: 'lap' }, budget: { signal: 'fuel', statistic: 'change' } },
    };
    const combined = appendLayout(userLayout, await openLayoutFile(fixtureText));
    expect(combined.pages.map(({ name }) => name)).toEqual(['Driver', 'Driver 2', 'Pack']);
    expect(combined.pages[0]).toBe(userLayout.pages[0]);
    expect(combined.styles.find(({ pattern }) => pattern === '*_temp').unit).toBe('K');
    expect(combined.styles).toHaveLength(3);
    expect(combined.signals.toSorted()).toEqual(['a*', 'ecu_*']);
    expect(combined.channels).toEqual(userLayout.channels);
    expect(combined.alarms).toHaveLength(3);
    expect(combined.alarms).toContainEqual(userLayout.alarms[0]);
    expect(combined.laps).toEqual(userLayout.laps);
  });
});

describe('an invalid layout', () => {
  const createLayoutWithPanel = (fields) =>
    createLayout([{ ...createPage('A'), panels: [createPanel('strip', [], fields)] }]);
  it.each([
    ['truncated', fixtureText.slice(0, 300), 'it is not valid JSON'],
    ['of another program', '{"panels":[]}', 'it is not a Pitwall layout'],
    ['newer', { version: 2 }, 'it is from a newer Pitwall (layout version 2'],
    ['with a bad glob', createLayoutWithPanel({ signals: ['a['] }), '“signals.0” of panel 1 on page “A” is invalid'],
    [
      'with a panel that is too wide',
      createLayoutWithPanel({ title: 'Pedals', w: 25 }),
      'panel “Pedals” is wider than the page',
    ],
    ['with a page that is no object', createLayout([null]), 'page 1 is invalid'],
    [
      'with a long page name',
      createLayout([createPage('x'.repeat(257))]),
      `“name” of page “${'x'.repeat(60)}” is longer than 256 characters`,
    ],
    [
      'with too many state names',
      { ...createLayout([createPage('A')]), styles: [{ pattern: 'a', states: Array(257).fill([0, 'Off']) }] },
      '“styles.0.states” of the layout has more than 256 entries',
    ],
    ['with too many pages', createLayout(Array(51).fill(createPage('A'))), 'the layout has more than 50 pages'],
    ['oversized', { ...readVersion1Fixture(), notes: 'x'.repeat(2_000_000) }, 'it is larger than 2 MB'],
    ['deeply nested', `{"version":1,"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 'nested more than 32 deep'],
  ])('%s is rejected with the reason', async (_, json, expectedMessage) => {
    await expect(openLayoutFile(json)).rejects.toThrow(expectedMessage);
  });

  it('is rejected in a link that is truncated or decompresses to 50 MB', async () => {
    const link = await encodeLayout(readVersion1Fixture());
    await expect(decodeLayout(link.slice(0, -20))).rejects.toThrow('incomplete or damaged');
    await expect(decodeLayout('%%')).rejects.toThrow('incomplete or damaged');
    const bomb = deflateSync(Buffer.alloc(50e6, ' '), { level: 1 }).toString('base64url');
    await expect(decodeLayout(bomb)).rejects.toThrow('larger than 2 MB');
  });

  it('is rejected or parsed when any one field has an arbitrary value', async () => {
    const listPaths = (value) =>
      typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[key], ...listPaths(value[key]).map((subpath) => [key, ...subpath])])
        : [];
    const property = fc.property(
      fc.constantFrom(...listPaths(readVersion1Fixture())),
      fc.jsonValue(),
      (path, value) => {
        const json = readVersion1Fixture();
        path.slice(0, -1).reduce((parent, key) => parent[key], json)[path.at(-1)] = value;
        let layout = json;
        try {
          layout = parseLayout(json);
        } catch (error) {
          return void expect(error).toBeInstanceOf(LayoutError);
        }
        expect(parseLayout(layout)).toEqual(layout);
      },
    );
    await fc.assert(property, getFuzzOptions(1, 200));
  });

  it('is rejected or parsed when its file or link is fuzzed', async () => {
    const links = createMutatedTextArbitrary([await encodeLayout(readVersion1Fixture())], [...'A_-=% ']).map(
      (link) => () => decodeLayout(link),
    );
    const files = createMutatedTextArbitrary([fixtureText], JSON_FRAGMENTS).map((json) => () => openLayoutFile(json));
    const property = fc.property(fc.oneof(links, files, files), async (readInput) => {
      const layout = await readInput().catch((error) => void expect(error).toBeInstanceOf(LayoutError));
      if (layout) expect(JSON.stringify(await decodeLayout(await encodeLayout(layout)))).toBe(JSON.stringify(layout));
    });
    await fc.assert(property, getFuzzOptions(1));
  });
});

it('makes duplicate and prototype-named ids unique, and separates overlapping panels', async () => {
  const panels = ['__proto__', '__proto__', 'constructor', '', ''].map((id) => createPanel('strip', [], { id, x: 20 }));
  const page = { id: '__proto__', name: 'A', isTiled: false, panels };
  const layout = await openLayoutFile(createLayout([page, page]));
  expect(new Set(layout.pages.map(({ id }) => id)).size).toBe(2);
  expect(new Set(layout.pages.flatMap((page) => page.panels.map(({ id }) => id))).size).toBe(10);
  for (const panel of layout.pages[0].panels) {
    expect(panel.x + panel.w).toBeLessThanOrEqual(24);
    expect(layout.pages[0].panels.filter((other) => rectsOverlap(panel, other))).toEqual([panel]);
  }
});

it('creates a share link with the server and vehicles, and no other part of the page URL', async () => {
  const page = new URL('http://user:secret@garage.test/wall/?token=secret&plot=a#token=secret');
  const options = { pageUrl: page, vehicles: ['a', 'b'], layout: readVersion1Fixture(), pageId: 'pack', query: {} };
  const link = await createShareUrl({ ...options, server: 'https://cars.test/api' });
  expect(link).not.toContain('secret');
  expect(Object.fromEntries(new URL(link).searchParams)).toEqual({ server: 'https://cars.test/api', vehicle: 'a,b' });
  expect(await createShareUrl({ ...options, server: 'http://garage.test/wall' })).toMatch(
    /^http:\/\/garage.test\/wall\/\?vehicle=a%2Cb#/,
  );
});

it('preserves unknown settings when a panel editor changes the known ones', () => {
  const strip = new ExtensionRegistry(FEATURES).findPanel('strip');
  const saved = { glow: true, range: { min: 0, max: 1 } };
  expect(mergeEditedSettings(strip, saved, { arrangement: 'stacked' })).toEqual({ glow: true, arrangement: 'stacked' });
  expect(omitInvalidSettings(strip, { ...saved, limits: 'none' })).toEqual(saved);
});
