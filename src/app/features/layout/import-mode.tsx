import type { ReactNode } from 'react';
import { formatCount } from '../../../logs/diagnostics';
import { formatNameList } from '../../analysis-runner/format-names';
import { useNotifications } from '../../notifications/notification-store';
import { getKnownSignals } from '../../session/known-signals';
import { useActiveSession } from '../../session/session-manager';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import type { Layout } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';
import { appendLayout, describeImportConflicts, replaceLayout, showFirstAppendedPage } from './import-layout';

interface ImportModeProps {
  layout: Layout;
  /** Applies `change` to the user's saved layout. */
  applyEdit(change: (userLayout: Layout) => Layout): void;
  /** Additional buttons. */
  children?: ReactNode;
}

/** Asks whether to add an imported layout to the user's or to replace it. Both can be undone. */
export function ImportModeChooser({ layout, applyEdit, children }: ImportModeProps) {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const notifications = useNotifications();
  const session = useActiveSession();
  const team = useTeam();
  const { transientLayout, ownLayout } = workspace.getState();
  const owner = (transientLayout?.isSavedLayoutShared?.() ?? (team && !ownLayout?.isOpen)) ? "the team's" : 'my';
  const handleAdd = () => {
    dialogs.close();
    applyEdit((userLayout) => {
      const conflicts = describeImportConflicts(userLayout, layout);
      const text = `Your own settings are kept where the added pages had others: ${formatNameList(conflicts)}.`;
      if (conflicts.length > 0) notifications.show({ id: 'layout-import', text });
      return appendLayout(
        userLayout,
        layout,
        getKnownSignals(session).map(({ name }) => name),
      );
    });
    showFirstAppendedPage(workspace, layout);
  };
  const handleReplace = () => {
    dialogs.close();
    applyEdit((userLayout) => replaceLayout(userLayout, layout));
  };
  const panelCount = layout.pages.flatMap((page) => page.panels).length;
  return (
    <>
      <p className="dialog-text">
        It has {formatCount(panelCount, 'panel')} on {formatCount(layout.pages.length, 'page')}:{' '}
        {layout.pages.map(({ name }) => name).join(', ')}.
      </p>
      {layout.alarms.length > 0 && (
        <p className="dialog-text">
          It also has {formatCount(layout.alarms.length, 'alarm rule')}:{' '}
          {formatNameList(layout.alarms.map(({ name }) => name))}.
        </p>
      )}
      <p className="hint">Adding leaves your own pages, styles and rules as they are. You can undo either choice.</p>
      <div className="row actions">
        <button type="button" className="button primary" onClick={handleAdd}>
          Add to {owner} layout
        </button>
        <button type="button" className="button" onClick={handleReplace}>
          Replace {owner} layout
        </button>
        {children}
      </div>
    </>
  );
}
