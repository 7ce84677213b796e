import { createId } from '../../../util/random-id';
import { addPanel, updatePanel } from '../../workspace/edits';
import type { Panel } from '../../workspace/schema';
import { getCurrentPage } from '../../workspace/workspace';
import type { LayoutActionContext } from './action-context';

export function insertPanel({ workspace }: LayoutActionContext, panel: Panel): void {
  workspace.edit((layout) => addPanel(layout, getCurrentPage(workspace.getState()).id, panel));
  workspace.revealPanel(panel.id);
}

export function duplicatePanel(context: LayoutActionContext, panel: Panel): void {
  insertPanel(context, { ...panel, id: createId() });
}

/** The view follows the panel to the page `pageId`. */
export function movePanelToPage({ workspace }: LayoutActionContext, panel: Panel, pageId: string): void {
  workspace.edit((layout) =>
    addPanel(
      updatePanel(layout, panel.id, () => undefined),
      pageId,
      panel,
    ),
  );
  workspace.revealPanel(panel.id);
}

export function removePanel({ workspace }: LayoutActionContext, panelId: string): void {
  workspace.edit((layout) => updatePanel(layout, panelId, () => undefined));
}
