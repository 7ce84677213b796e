import { Activity } from 'lucide-react';
import { useStore } from 'zustand';
import type { InjectedFault } from '../../../client/types';
import { SECOND_US } from '../../../time/units';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useDisplay } from '../../ui/display-store';
import { ErrorBoundary } from '../../ui/error-boundary';
import { IconButton } from '../../ui/icon-button';
import { lazy } from '../../ui/lazy';
import { InspectorStore, provideInspector, useInspector, useToggleInspector } from './inspector-store';
import './reminders.css';

const Drawer = lazy(() => import('./drawer'));

const FAULT_STATES: Record<InjectedFault['kind'], string> = { drop: 'Dropped', stall: 'Frozen', throttle: 'Limited' };

/** While the drawer is closed, shows each fault that the inspector has injected. Pressing a reminder ends its fault. */
function FaultReminders() {
  const inspector = useInspector();
  const isOpen = useStore(useDisplay(), (state) => state.isDrawerOpen);
  const isReplayEnabled = useStore(inspector.store, (state) => state.isReplayEnabled);
  const countdown = useStore(
    inspector.store,
    ({ fault }) => fault && `${FAULT_STATES[fault.kind]} ${Math.ceil(fault.durationUs / SECOND_US)} s`,
  );
  const clearFault = () => inspector.setFault(undefined);
  if (isOpen) return null;
  return (
    <>
      {countdown && (
        <button
          type="button"
          className="button fault-reminder"
          title="Simulated fault. Press to end it."
          onClick={clearFault}
        >
          {countdown}
        </button>
      )}
      {!isReplayEnabled && (
        <button
          type="button"
          className="button fault-reminder"
          title="Every gap is lost. Press to switch replay on."
          onClick={() => inspector.setReplayEnabled(true)}
        >
          Replay off
        </button>
      )}
    </>
  );
}

function InspectorButton() {
  const toggleInspector = useToggleInspector();
  const isOpen = useStore(useDisplay(), (state) => state.isDrawerOpen);
  return (
    <IconButton
      icon={Activity}
      label="Reconnect inspector"
      shortcut="I"
      aria-pressed={isOpen}
      onClick={toggleInspector}
    />
  );
}

function InspectorDrawer() {
  const inspector = useInspector();
  const isOpen = useStore(useDisplay(), (state) => state.isDrawerOpen);
  const isReplayEnabled = useStore(inspector.store, (state) => state.isReplayEnabled);
  const toggleInspector = useToggleInspector();
  const toggleReplay = () => inspector.setReplayEnabled(!isReplayEnabled);
  useCommands([
    { id: 'inspector', label: 'Reconnect inspector', group: 'Connection', keys: ['i'], run: toggleInspector },
    { id: 'replay', label: `Switch replay ${isReplayEnabled ? 'off' : 'on'}`, group: 'Connection', run: toggleReplay },
  ]);
  return (
    isOpen && (
      <ErrorBoundary name="The inspector">
        <Drawer />
      </ErrorBoundary>
    )
  );
}

export const inspectorFeature = defineFeature({
  id: 'inspector',
  slots: {
    toolbarStatus: FaultReminders,
    toolbarEnd: InspectorButton,
    kioskStatus: FaultReminders,
    drawer: InspectorDrawer,
  },
  start: ({ liveSource }) => provideInspector(new InspectorStore(liveSource)),
});
