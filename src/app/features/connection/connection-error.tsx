import { TriangleAlert } from 'lucide-react';
import { useStore } from 'zustand';
import type { ConnectionStatus } from '../../../client/types';
import { useActiveSession, useLiveSession } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { useIsScreenSize } from '../../ui/screen-size';
import { ConnectDialog } from './lazy-dialogs';
import { useOfflineMode } from './use-offline-mode';
import './connection-error.css';

/** A longer connection detail contains advice, and does not fit in the toolbar. */
const MAX_TOOLBAR_DETAIL_LENGTH = 80;

function getErrorText({ state, detail, vehicles, unknownName }: ConnectionStatus, showsIdAdvice: boolean): string {
  // A compact toolbar hides or cuts the advice to check the id. An unknown id has its own notice.
  if (showsIdAdvice && !unknownName && vehicles.length > 0 && vehicles.every((vehicle) => vehicle.isVehicleUnconfirmed))
    return detail;
  const isDown = state === 'connecting' || state === 'reconnecting';
  return state === 'refused' || (isDown && detail.length > MAX_TOOLBAR_DETAIL_LENGTH) ? detail : '';
}

/** Shows the full text of a connection error that needs action from the user. */
export function ConnectionError() {
  const live = useLiveSession();
  const dialogs = useDialogs();
  const isOfflineMode = useOfflineMode();
  const isLiveShown = useActiveSession() === live;
  const showsIdAdvice = useIsScreenSize('compact') && isLiveShown;
  const errorText = useStore(live.telemetry, ({ connection }) =>
    isOfflineMode ? '' : getErrorText(connection, showsIdAdvice),
  );
  return (
    errorText && (
      <div className="notice connection-error">
        <TriangleAlert aria-hidden />
        <p>{errorText}</p>
        <button type="button" className="button" onClick={() => dialogs.open(<ConnectDialog />)}>
          {/\b40[13]\b/.test(errorText)
            ? 'Enter a token'
            : errorText.includes('Check the id')
              ? 'Change the car'
              : 'Change the server'}
        </button>
      </div>
    )
  );
}
