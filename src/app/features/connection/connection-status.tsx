import { useEffect, useState } from 'react';
import { useStore } from 'zustand';
import type { ConnectionState, ConnectionStatus } from '../../../client/types';
import { useCommandRegistry } from '../../commands/command-registry';
import { useLiveSession } from '../../session/session-manager';
import { describeLoss, getVehicleCoverage } from '../../session/trace-coverage';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useOfflineMode } from './use-offline-mode';
import './connection-status.css';

const STATE_LABELS: Record<ConnectionState | 'offline' | 'unknown-vehicle' | 'unknown-signal' | 'no-data', string> = {
  live: 'Live',
  'catching-up': 'Catching up',
  lagging: 'Lagging',
  'car-silent': 'Car silent',
  connecting: 'Connecting',
  reconnecting: 'Reconnecting',
  refused: 'Refused',
  offline: 'No link',
  'unknown-vehicle': 'Unknown car',
  'unknown-signal': 'Unknown signal',
  'no-data': 'No data yet',
};

/** The overall state ignores a silent vehicle among active ones, so the selected vehicle's silence replaces a healthy one. */
function selectStatus(
  connection: ConnectionStatus,
  vehicleId: string | undefined,
): { state: keyof typeof STATE_LABELS; detail: string } {
  const isHealthy = ['live', 'catching-up', 'car-silent'].includes(connection.state);
  const selected = connection.vehicles.find(({ vehicle }) => vehicle === vehicleId);
  const { state, detail, unknownName } =
    isHealthy && (selected?.state === 'car-silent' || selected?.unknownName) ? selected : connection;
  if (unknownName) return { state: `unknown-${unknownName}`, detail };
  return { state: state === 'car-silent' && selected?.isVehicleUnconfirmed ? 'no-data' : state, detail };
}

/** Says how much of the vehicle's data in view is lost, since a page may have no chart to shade it. */
function LossDetail({ vehicleId }: { vehicleId: string | undefined }) {
  const { telemetry, view } = useLiveSession();
  const [text, setText] = useState('');
  useEffect(() => {
    const updateText = () =>
      setText(describeLoss(getVehicleCoverage(vehicleId, telemetry.getState().coverage), view.getSpan()));
    updateText();
    return telemetry.subscribe(updateText);
  }, [telemetry, view, vehicleId]);
  return text && <span className="connection-detail connection-loss"> {text}</span>;
}

export function ConnectionIndicator() {
  const { telemetry, vehicleSelection } = useLiveSession();
  const commandRegistry = useCommandRegistry();
  const toggleInspector = () => commandRegistry.find('inspector')?.run();
  const isOfflineMode = useOfflineMode();
  const vehicleId = useStore(vehicleSelection, getSelectedVehicle);
  const state = useStore(telemetry, ({ connection }) =>
    isOfflineMode ? 'offline' : selectStatus(connection, vehicleId).state,
  );
  const detail = useStore(telemetry, ({ connection }) =>
    isOfflineMode ? 'A log needs no server.' : selectStatus(connection, vehicleId).detail,
  );
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the inspector also has a toolbar button and a keyboard shortcut
    <div
      className="connection-status"
      role="status"
      aria-label="Connection"
      data-state={state}
      title={detail}
      onClick={toggleInspector}
    >
      <strong>{STATE_LABELS[state]}</strong>
      {detail && <span className="connection-detail"> {detail}</span>}
      {!detail && <LossDetail vehicleId={vehicleId} />}
    </div>
  );
}
