import { Slot } from '../../extension-api/slot';
import type { Session } from '../../session/session';
import { useActiveSession } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { AlarmLogTable } from './alarm-log-table';

/** Shows the alarm log of `session`, which defaults to the active session. */
export default function AlarmLogDialog({ session }: { session?: Session }) {
  const dialogs = useDialogs();
  const activeSession = useActiveSession();
  return (
    <Modal title="Alarm log" isWide onClose={dialogs.close}>
      <AlarmLogTable session={session ?? activeSession} vehicles="all" onNavigate={dialogs.close} />
      <div className="row actions table-export">
        <Slot name="tableExport" table="alarms" session={session ?? activeSession} />
      </div>
    </Modal>
  );
}
