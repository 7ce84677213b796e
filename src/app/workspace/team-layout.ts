/** The relay as a backend of the layout's `SyncedDocument`. Private pages are stored beside it, in this browser. */
import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';
import { diffLayout, readLayout, SEED_VERSION } from '../../team/layout-entries';
import type { DocumentBackend, DocumentFormat } from '../storage/synced-document';
import type { TeamClient } from '../storage/team-client';
import { createLayout, createOverviewPage } from './edits';
import { LAYOUT_DOCUMENT_FORMAT } from './layout-document';
import { resetTiledRects, resolveOverlaps } from './merge';
import { parseLayout } from './parse-layout';
import { type Layout, MAX_PAGE_COUNT, MAX_PANEL_Y, type Page, PageSchema } from './schema';

/** The keys are part of the stored format and must not change. `index` is the page's among all pages. */
const PrivatePagesSchema = v.array(v.object({ index: v.number(), page: PageSchema }));

/** Concurrent edits may together exceed the size limit, which must not stop the layout from opening. */
export const TEAM_LAYOUT_FORMAT: DocumentFormat<Layout> = {
  ...LAYOUT_DOCUMENT_FORMAT,
  parse(text) {
    const { revision, writes, layout } = JSON.parse(text);
    return { revision, writeIds: writes, content: parseLayout(layout) };
  },
};

/** Returns `layout` with at least one page, and with no panel that resolving overlaps would push off the grid. */
export function repairTeamLayout(layout: Layout): Layout {
  const pages = layout.pages.map((page) =>
    resolveOverlaps(page).panels.some(({ y }) => y > MAX_PANEL_Y) ? { ...page, isTiled: true } : page,
  );
  return { ...layout, pages: pages.length > 0 ? pages : [createOverviewPage()] };
}

/**
 * `getBase` returns the generated layout that the user sees while the team has none. The first write publishes it below
 * every edit, so that two users' first edits do not undo each other.
 */
export function createTeamLayoutBackend(
  team: TeamClient,
  privatePagesBackend: DocumentBackend,
  getBase: () => Layout,
): DocumentBackend {
  const replica = team.getDocument('layout');
  /** The relay merges writes instead of overwriting them, so the document always includes all of this page's. */
  let writeLog = { revision: 0, writes: [] };
  let cache: { revision: number; privateText: string; text: string | null } | undefined;
  /** The team's pages for which the private ones leave no room. */
  let hiddenPages: Page[] = [];

  const readPrivateText = () => {
    try {
      return privatePagesBackend.read() ?? '[]';
    } catch {
      return '[]';
    }
  };
  const composeText = (privateText: string) => {
    const storedPages = parseJson(privateText);
    const privatePages = v.is(PrivatePagesSchema, storedPages) ? storedPages : [];
    const teamLayout = readLayout(replica.entries.values());
    if (!teamLayout && privatePages.length === 0) return null;
    const pages = [...(teamLayout?.pages ?? [])];
    hiddenPages = pages.splice(MAX_PAGE_COUNT - privatePages.length);
    for (const { index, page } of privatePages) pages.splice(index, 0, page);
    return JSON.stringify({ ...writeLog, layout: repairTeamLayout({ ...(teamLayout ?? createLayout([])), pages }) });
  };
  const publishLayout = (layout: Layout, version?: number) => {
    const pages = [...layout.pages.filter((page) => !page.isPrivate), ...hiddenPages];
    const sharedLayout = { ...layout, pages: pages.map(({ isPrivate: _, ...page }) => page) };
    team.write('layout', diffLayout(replica.entries.values(), resetTiledRects(sharedLayout)), version);
  };

  return {
    read() {
      const privateText = readPrivateText();
      if (cache?.revision !== replica.revision || cache.privateText !== privateText)
        cache = { revision: replica.revision, privateText, text: composeText(privateText) };
      return cache.text;
    },
    write(text) {
      const { revision, writes, layout } = JSON.parse(text) as typeof writeLog & { layout: Layout };
      const privateText = JSON.stringify(
        layout.pages.flatMap((page, index) => (page.isPrivate ? { index, page } : [])),
      );
      // This may throw, and comes first, so that a page leaves the team only once it is stored here.
      if (privateText !== readPrivateText()) privatePagesBackend.write(privateText);
      if (replica.entries.size === 0) publishLayout(getBase(), SEED_VERSION);
      publishLayout(layout);
      writeLog = { revision, writes };
      cache = undefined;
    },
    subscribe(listener, signal) {
      privatePagesBackend.subscribe(listener, signal);
      const unsubscribe = replica.subscribe(listener);
      signal?.addEventListener('abort', unsubscribe);
    },
  };
}
