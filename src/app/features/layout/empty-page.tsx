import { useStore } from 'zustand';
import { Slot } from '../../extension-api/slot';
import { useActiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';

/** The empty state of a page with no panels. Until a signal is known, it suggests checking the connection. */
export function EmptyPage() {
  const urlParams = useUrlParams();
  const { telemetry, vehicleSelection } = useActiveSession();
  const vehicleIds = useStore(vehicleSelection, (state) => state.vehicles);
  const hasSignals = useStore(telemetry, ({ vehicles, catalogues }) =>
    vehicleIds.some((id) => vehicles.get(id)?.signals.size || catalogues.get(id)?.signals.length),
  );
  return hasSignals ? (
    <p className="empty">
      <strong>This page is empty</strong>
      Press <kbd>/</kbd> to find a signal, then click it or drag it here.
    </p>
  ) : (
    <p className="empty">
      <strong>Waiting for {vehicleIds.join(', ')}</strong>
      No signal has come from {urlParams.server} yet. Press <kbd>/</kbd> to look for some, or check that address and the
      vehicle's id.
      <Slot name="emptyPageActions" />
    </p>
  );
}
