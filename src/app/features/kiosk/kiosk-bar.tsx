import { Minimize } from 'lucide-react';
import { useRef } from 'react';
import { useStore } from 'zustand';
import { MS_US } from '../../../time/units';
import { Slot } from '../../extension-api/slot';
import { roundAgeUs } from '../../rendering/traces/reading';
import { useFrame } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useDialogs } from '../../ui/dialog-store';
import { setDataAttribute, setText } from '../../ui/dom';
import { formatDuration, formatTimeOfDay } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';
import { useAssignment } from './apply-assignment';
import {
  useDisableDragAndDrop,
  useDisableLiveHover,
  usePageRotation,
  useReturnToLive,
  useWakeLock,
} from './auto-recovery';
import { CollapsedNotices } from './collapsed-notices';
import { getNoDataDurationUs } from './staleness';
import { useWallConnection } from './wall-connection';
import './kiosk-bar.css';

const ExitDialog = lazy(() => import('./exit-dialog'));

/** The frame loop updates the clock, so it stops if the charts stop. */
function Clock() {
  const textRef = useRef<HTMLTimeElement>(null);
  useFrame(({ nowUs }) => setText(textRef.current, formatTimeOfDay(nowUs || Date.now() * MS_US)));
  return <time className="kiosk-clock" ref={textRef} />;
}

/**
 * Covers the middle of the screen when no vehicle has fresh data, and is a strip at the top when only some have none.
 */
function NoDataBanner() {
  const { telemetry, vehicleSelection } = useActiveSession();
  const rootRef = useRef<HTMLDivElement>(null);
  const headlineRef = useRef<HTMLElement>(null);
  const reasonRef = useRef<HTMLSpanElement>(null);
  useFrame(({ nowUs, shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts) return;
    const { vehicles, connection } = telemetry.getState();
    const vehicleIds = vehicleSelection.getState().vehicles;
    const staleVehicles = vehicleIds.flatMap((id) => {
      const durationUs = getNoDataDurationUs(vehicles.get(id), nowUs);
      return durationUs === undefined ? [] : [{ id, durationUs }];
    });
    const areAllStale = staleVehicles.length === vehicleIds.length;
    const minDurationUs = Math.min(...staleVehicles.map(({ durationUs }) => durationUs));
    const durationText = Number.isFinite(minDurationUs) ? ` for ${formatDuration(roundAgeUs(minDurationUs))}` : '';
    const names = staleVehicles.map(({ id }) => id).join(', ');
    setDataAttribute(rootRef.current, 'extent', areAllStale ? 'all' : staleVehicles.length > 0 ? 'some' : 'none');
    setText(
      headlineRef.current,
      areAllStale ? `No data${durationText}` : staleVehicles.length > 0 ? `No data from ${names}${durationText}` : '',
    );
    setText(
      reasonRef.current,
      !areAllStale ? '' : vehicleIds.length === 0 ? 'Waiting for the server to list a vehicle.' : connection.detail,
    );
  });
  return (
    <div className="kiosk-banner" ref={rootRef} data-extent="none">
      <strong ref={headlineRef} />
      <span ref={reasonRef} />
    </div>
  );
}

/** Replaces the toolbar in kiosk mode. */
export default function KioskBar({ onExit }: { onExit(): void }) {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const { name, assignment, rotateS } = useWallConnection();
  const { vehicleSelection, view } = useActiveSession();
  const pageName = useStore(workspace, (state) => getCurrentPage(state).name);
  const vehicle = useStore(vehicleSelection, getSelectedVehicle);
  const isPaused = useStore(view, (state) => state.pausedSpan !== undefined);
  useAssignment(assignment);
  useReturnToLive({ ...assignment, rotateS });
  useDisableLiveHover();
  useDisableDragAndDrop();
  usePageRotation(rotateS > 0 ? rotateS * 1000 : undefined);
  useWakeLock();
  return (
    <>
      <header className="kiosk-bar" data-paused={isPaused}>
        <h1>{vehicle ?? 'Pitwall'}</h1>
        <span className="kiosk-page">{isPaused ? 'Paused. Returns to live after 20 s without input.' : pageName}</span>
        {name && <span className="hint">{name}</span>}
        <IconButton
          icon={Minimize}
          label="Leave the wall"
          shortcut="Shift+W"
          className="kiosk-exit"
          onClick={() => dialogs.open(<ExitDialog onExit={onExit} />)}
        />
        <CollapsedNotices />
        <Slot name="kioskStatus" />
        <Clock />
      </header>
      <NoDataBanner />
    </>
  );
}
