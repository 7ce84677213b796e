import { usesSetup } from '../../analysis/patterns';
import type { NotificationStore } from '../notifications/notification-store';
import { createSaveStatusReporter } from '../notifications/save-status';
import { requestSetup } from '../session/analysis';
import { applyRecordedDefinitions } from '../session/recorded-definitions';
import type { Session } from '../session/session';
import type { TeamClient } from '../storage/team-client';
import { omitTemporaryPages } from '../workspace/edits';
import type { Workspace } from '../workspace/workspace';
import { createAnalysisConfig, resolveLapSettings } from './config';
import { IncrementalAnalysisRunner } from './incremental-runner';
import { loadSetup } from './setup/load-setup';
import { openServerEdits } from './stored-edits';

/** Gives `session` an analysis runner, unless it has one, and reconfigures it when its definitions change. */
export function attachRunner(
  session: Session,
  live: Session,
  workspace: Workspace,
  notifications: NotificationStore,
  reportError: (text: string) => void,
  team?: TeamClient,
): void {
  session.startAnalysis(() => {
    const reportSaveStatus = createSaveStatusReporter(notifications, 'acknowledgements and pinned laps');
    const editStore = session.source.isLive ? openServerEdits(session.source.name, reportSaveStatus, team) : undefined;
    const runner = new IncrementalAnalysisRunner(session, reportError, editStore);
    const configureRunner = () => {
      const { lapOverride, recordedDefinitions } = session.analysis.getState();
      const layout = applyRecordedDefinitions(workspace.getState().layout, recordedDefinitions);
      const laps = resolveLapSettings(session, layout, lapOverride);
      if (usesSetup(layout)) requestSetup(session.analysis);
      // A temporary page belongs to a log, and must not change what the live session subscribes to.
      runner.configure(createAnalysisConfig(session.source.isLive ? omitTemporaryPages(layout) : layout, laps));
    };
    const unsubscribe = workspace.subscribe(({ layout }, previous) => {
      if (layout !== previous.layout) configureRunner();
    });
    session.closeSignal.addEventListener('abort', unsubscribe);
    const startSetup = () => void loadSetup(session, live, notifications, team);
    if (session.analysis.getState().setup) startSetup();
    session.analysis.subscribe(({ lapOverride, recordedDefinitions, setup }, previous) => {
      if (setup && !previous.setup) startSetup();
      if (lapOverride !== previous.lapOverride || recordedDefinitions !== previous.recordedDefinitions)
        configureRunner();
    });
    configureRunner();
    return runner;
  });
}
