import { Link, Upload } from 'lucide-react';
import { useStore } from 'zustand';
import { useNotifications } from '../../notifications/notification-store';
import type { Session } from '../../session/session';
import { useActiveSession } from '../../session/session-manager';
import { HistoryDataSource } from '../../sources/history/history-data-source';
import type { LoadState } from '../../sources/history/range-loader';
import { LogSource } from '../../sources/log/log-source';
import { copyText } from '../../ui/copy-text';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import './history.css';
import { useHistory } from './history-store';
import { createSessionUrl } from './links';

const ImportDialog = lazy(() => import('./import-dialog'));
const RunDialog = lazy(() => import('./run-dialog'));

function describeLoadState({ progress, extent, analysisInputState, error }: LoadState): string {
  if (error) return `Samples are not loading: ${error}. Trying again.`;
  if (progress !== undefined)
    return `Loading samples, ${Math.floor(progress * 100)}%. Statistics, alarms and laps are incomplete.`;
  if (extent === 'cursor') return 'Too long to load in full. Zoom in for values and statistics.';
  return analysisInputState === 'partial' ? 'Alarms and laps cover only the part that you have viewed.' : '';
}

function HistoryStatus({ session }: { session: Session<HistoryDataSource> }) {
  const dialogs = useDialogs();
  const notifications = useNotifications();
  const { loader, run } = session.source;
  const state = useStore(loader.state);
  const copyLink = () => {
    const url = createSessionUrl(session);
    url.hash = '';
    notifications.show({
      id: 'history link',
      text: `${copyText(url.href) ? 'Copied' : 'Copy this link'}: ${url.href}`,
    });
  };
  return (
    <>
      <span className="history-load" role="status" data-failed={state.error !== undefined}>
        {describeLoadState(state)}
      </span>
      <IconButton icon={Link} label="Copy link" showsLabel onClick={copyLink} />
      {run && (
        <button type="button" className="button quiet" onClick={() => dialogs.open(<RunDialog initialRun={run} />)}>
          Details
        </button>
      )}
    </>
  );
}

function ImportButton({ session }: { session: Session<LogSource> }) {
  const dialogs = useDialogs();
  const { server } = useStore(useHistory());
  if (!server?.relay?.status.canWrite) return null;
  const dialog = <ImportDialog session={session} server={server} client={server.relay.client} />;
  return <IconButton icon={Upload} label="Import to relay" showsLabel onClick={() => dialogs.open(dialog)} />;
}

/** Says how much of the run or range on screen is loaded, and offers its link and details. For a log, it offers the import. */
export default function SessionStatus() {
  const session = useActiveSession();
  if (session.source instanceof LogSource) return <ImportButton session={session as Session<LogSource>} />;
  return (
    session.source instanceof HistoryDataSource && <HistoryStatus session={session as Session<HistoryDataSource>} />
  );
}
