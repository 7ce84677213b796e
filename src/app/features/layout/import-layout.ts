/** Imports a layout from a file, a share link or the URL into the user's layout. */
import { isEqual } from '../../../util/equality';
import { copyPage, getUniquePageName, omitTemporaryPages } from '../../workspace/edits';
import { combineLayouts } from '../../workspace/merge';
import type { Layout, Page } from '../../workspace/schema';
import type { Workspace } from '../../workspace/workspace';
import { restrictImportedStyles } from './imported-styles';

/**
 * Appends the pages of `imported`, and those of its rules that do not conflict with `userLayout`. If `userLayout` has
 * only one empty page, that page is removed. `knownNames` are the followed vehicles' signals.
 */
export function appendLayout(userLayout: Layout, imported: Layout, knownNames: readonly string[] = []): Layout {
  const isBlank = userLayout.pages.length === 1 && userLayout.pages[0]!.panels.length === 0;
  const base = isBlank ? { ...userLayout, pages: [] } : userLayout;
  const pages = omitTemporaryPages(imported).pages.map((page) => ({
    ...copyPage(page),
    name: getUniquePageName(base, page.name),
  }));
  const { styles } = restrictImportedStyles(userLayout, imported, knownNames);
  return { ...combineLayouts(base, { ...imported, styles: [] }, pages), styles: [...userLayout.styles, ...styles] };
}

/** Describes the definitions of `imported` that `appendLayout` omits because they would change `userLayout`. */
export function describeImportConflicts(userLayout: Layout, imported: Layout): string[] {
  const differs = (userItem: unknown, importedItem: unknown) =>
    userItem !== undefined && importedItem !== undefined && !isEqual(userItem, importedItem);
  return [
    ...imported.channels
      .filter((channel) =>
        differs(
          userLayout.channels.find(({ name }) => name === channel.name),
          channel,
        ),
      )
      .map(({ name }) => `the channel ${name}`),
    ...imported.alarms
      .filter((rule) =>
        differs(
          userLayout.alarms.find(({ id }) => id === rule.id),
          rule,
        ),
      )
      .map(({ name }) => `the alarm rule “${name}”`),
    ...(differs(userLayout.laps, imported.laps) ? ['the lap settings'] : []),
    ...restrictImportedStyles(userLayout, imported, []).conflictingPatterns.map((pattern) => `the style of ${pattern}`),
  ];
}

export function replaceLayout(userLayout: Layout, imported: Layout): Layout {
  const isRetained = (page: Page) =>
    page.isTemporary || (page.isPrivate && !imported.pages.some(({ id }) => id === page.id));
  return {
    ...imported,
    pages: [...omitTemporaryPages(imported).pages, ...userLayout.pages.filter(isRetained)],
  };
}

export function showFirstAppendedPage(workspace: Workspace, appended: Layout): void {
  const page = workspace.getState().layout.pages.at(-omitTemporaryPages(appended).pages.length);
  if (page) workspace.setState({ pageId: page.id });
}
