import { useEffect } from 'react';
import { useStore } from 'zustand';
import type { SessionEntry, SessionListProps } from '../../extension-api/session-entry';
import { useDialogs } from '../../ui/dialog-store';
import { formatBytes } from '../../ui/format';
import OpenLogDialog from './open-dialog';
import { useOpenedLogs } from './opened-logs';

/** Adds the logs that this tab has opened to the list of runs. */
export default function LogList({ onEntries }: SessionListProps) {
  const dialogs = useDialogs();
  const logs = useStore(useOpenedLogs());
  useEffect(() => {
    const entries = Array.from(
      logs,
      ([id, { file, companionFiles, ...log }]): SessionEntry => ({
        ...log,
        id,
        name: file.name,
        origin: 'Log file',
        note: formatBytes(file.size),
        open: async (_control, mode) =>
          dialogs.open(<OpenLogDialog file={file} companionFiles={companionFiles} mode={mode} />),
      }),
    );
    onEntries('logs', entries);
  }, [logs, dialogs, onEntries]);
  return null;
}
