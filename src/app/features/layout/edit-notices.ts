/** Notices for layout changes that remove work, or whose result is not on screen. */

import { RECT_FIELDS } from '../../../team/layout-entries';
import { isEqual } from '../../../util/equality';
import type { AppServices } from '../../extension-api/feature';
import { showBriefNotification } from '../../notifications/brief-notification';
import { copyPage, getUniquePageName } from '../../workspace/edits';
import type { Layout, Page } from '../../workspace/schema';
import { getCurrentPage } from '../../workspace/workspace';

type NoticeServices = Pick<AppServices, 'workspace' | 'notifications'>;

const DELETION_NOTICE_ID = 'layout-deletion';
const CLOSED_PAGE_NOTICE_ID = 'closed-page';

const SECTION_LABELS = [
  ['alarms', 'the alarm rules'],
  ['channels', 'the math channels'],
  ['laps', 'the lap settings'],
  ['styles', 'the signal styles'],
  ['signals', 'the signals to collect'],
] as const;

const findPage = ({ pages }: Layout, pageId: string) => pages.find(({ id }) => id === pageId);

/** Names the page, alarm rule or math channel that an edit deleted, if it deleted exactly one. */
function describeDeletion(before: Layout, after: Layout): string | undefined {
  const findRemoved = <Item>(itemsBefore: Item[], itemsAfter: Item[]) =>
    itemsAfter.length < itemsBefore.length ? itemsBefore.filter((item) => !itemsAfter.includes(item)) : [];
  const descriptions = [
    ...before.pages
      .filter(({ id, panels }) => panels.length > 0 && !findPage(after, id))
      .map(({ name }) => `the page “${name}”`),
    ...findRemoved(before.alarms, after.alarms).map(({ name }) => `the alarm rule “${name}”`),
    ...findRemoved(before.channels, after.channels).map(({ name }) => `the channel ${name}`),
  ];
  return descriptions.length === 1 ? descriptions[0] : undefined;
}

/** Offers to undo a deletion, for as long as it is the newest edit. */
export function reportDeletions({ workspace, notifications }: NoticeServices): void {
  workspace.subscribe(({ undoStack, redoStack }, previous) => {
    if (undoStack === previous.undoStack) return;
    const step = undoStack.at(-1);
    const isNewEdit = step?.before === previous.layout && redoStack.length === 0;
    const description = isNewEdit && describeDeletion(step.before, step.after);
    const action = { label: 'Undo', run: workspace.undo };
    if (description) notifications.show({ id: DELETION_NOTICE_ID, text: `Deleted ${description}.`, action });
    else notifications.dismiss(DELETION_NOTICE_ID);
  });
}

/** Offers to keep a temporary page, such as a log's, that the user had edited when it was closed. */
export function reportClosedPageEdits({ workspace, notifications }: NoticeServices): void {
  const keepPage = (page: Page) => {
    notifications.dismiss(CLOSED_PAGE_NOTICE_ID);
    const copy = { ...copyPage(page), name: getUniquePageName(workspace.getState().layout, page.name) };
    workspace.edit((layout) => ({ ...layout, pages: [...layout.pages, copy] }));
    workspace.setState({ pageId: copy.id });
  };
  workspace.subscribe(({ layout, undoStack }, previous) => {
    if (layout === previous.layout || undoStack !== previous.undoStack) return;
    const isEdited = (page: Page) =>
      undoStack.some(({ before, after }) => findPage(after, page.id) === page && findPage(before, page.id) !== page);
    const page = previous.layout.pages.find(
      (other) => other.isTemporary && !findPage(layout, other.id) && isEdited(other),
    );
    if (!page) return;
    notifications.show({
      id: CLOSED_PAGE_NOTICE_ID,
      text: `Your changes to the page “${page.name}” are not saved, because it was temporary.`,
      action: { label: 'Keep the page', run: () => keepPage(page) },
    });
  });
}

/** Undoes or redoes one step, and reveals the panel that changed, or names a change that no page shows. */
export function revertAndReport({ workspace, notifications }: NoticeServices, direction: 'undo' | 'redo'): void {
  const before = workspace.getState();
  workspace[direction]();
  const { layout, undoStack } = workspace.getState();
  const page = getCurrentPage(workspace.getState());
  const panelsBefore = findPage(before.layout, page.id)?.panels;
  const changedPanel =
    panelsBefore &&
    page.panels.find((panel) => !panelsBefore.some((other) => isEqual(other, panel, page.isTiled ? RECT_FIELDS : [])));
  if (changedPanel) workspace.revealPanel(changedPanel.id);
  const labels = SECTION_LABELS.filter(([key]) => !isEqual(before.layout[key], layout[key])).map(([, label]) => label);
  const showResult = (text: string) => showBriefNotification(notifications, { id: 'layout-undo', text });
  if (undoStack === before.undoStack) showResult(`There is nothing to ${direction}.`);
  else if (labels.length > 0)
    showResult(`${direction === 'undo' ? 'Undid' : 'Redid'} a change to ${labels.join(', ')}.`);
}
