import { FileJson, X } from 'lucide-react';
import { useCallback, useEffect, useState } from 'react';
import { useStore } from 'zustand';
import type { RequestLogEntry } from '../../../client/types';
import { useCommands } from '../../commands/use-commands';
import { useActiveSession, useLiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useLiveSource } from '../../sources/live/live-source';
import { CheckboxField } from '../../ui/fields';
import { IconButton } from '../../ui/icon-button';
import { saveFile } from '../../ui/save-file';
import { CoverageLegend } from './coverage-legend';
import { createDiagnosticsJson } from './diagnostics-export';
import { useInspector, useToggleInspector } from './inspector-store';
import { RequestTable } from './request-table';
import { ClocksAndTotals } from './totals';
import './drawer.css';
import { FaultControls } from './fault-controls';
import { RatePlots } from './rate-plots';
import { getFocusSpan, groupRetries, isRoutine } from './request-entries';
import { Timeline } from './timeline';

/** Returns the client's request log. It is read again on each status update while the page is visible. */
function useRequestLog(): RequestLogEntry[] {
  const source = useLiveSource();
  const [entries, setEntries] = useState<RequestLogEntry[]>([]);
  useEffect(
    () => source.statuses.subscribe(() => document.hidden || source.client.getRequestLog().then(setEntries)),
    [source],
  );
  return entries;
}

function InspectorBody() {
  const live = useLiveSession();
  const vehicle = useStore(live.vehicleSelection, getSelectedVehicle);
  const allEntries = useRequestLog();
  const [selectedId, setSelectedId] = useState<number>();
  const [showsAllRequests, setShowsAllRequests] = useState(false);
  const [activeTab, setActiveTab] = useState('Rates');
  const entries = showsAllRequests ? allEntries : allEntries.filter((entry) => !isRoutine(entry));
  // The selected entry always starts a group, so that it has its own row.
  const rows = groupRetries(entries, ({ id }) => showsAllRequests || id === selectedId);
  const selectEntry = useCallback(
    (entry: RequestLogEntry) => {
      const span = getFocusSpan(entry, live.source.nowUs());
      if (live.vehicleSelection.getState().vehicles.includes(entry.vehicle))
        live.vehicleSelection.setState({ selected: entry.vehicle });
      if (span) live.view.showSpan(span);
      setSelectedId(entry.id);
    },
    [live],
  );
  useEffect(
    () =>
      live.view.subscribe(({ pausedSpan }, previous) => previous.pausedSpan && !pausedSpan && setSelectedId(undefined)),
    [live],
  );
  return (
    <div className="inspector-body" data-tab={activeTab}>
      <div className="inspector-main">
        <div className="inspector-strip">
          <CoverageLegend vehicle={vehicle} />
          <CheckboxField label="Every request" value={showsAllRequests} onChange={setShowsAllRequests} />
        </div>
        <Timeline {...{ vehicle, entries, selectedId, onSelect: selectEntry }} />
        <RequestTable entries={rows} selectedId={selectedId} onSelect={selectEntry} />
      </div>
      <div className="inspector-tabs">
        {['Rates', 'Clocks and totals'].map((name) => (
          <button
            key={name}
            type="button"
            className="button quiet"
            aria-pressed={name === activeTab}
            onClick={() => setActiveTab(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div className="inspector-rates">
        <RatePlots />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long list scrolls, and the keyboard must reach it */}
      <section className="inspector-totals" aria-label="Clocks and totals" tabIndex={0}>
        <ClocksAndTotals />
      </section>
    </div>
  );
}

export default function Drawer() {
  const live = useLiveSession();
  const inspector = useInspector();
  const liveSource = useLiveSource();
  const toggleInspector = useToggleInspector();
  const detail = useStore(live.telemetry, ({ connection }) => connection.detail);
  const isLive = useActiveSession().source.isLive;
  const saveDiagnostics = async () => {
    const json = await createDiagnosticsJson(live, liveSource, inspector);
    saveFile(new Blob([json], { type: 'application/json' }), 'pitwall-link-account.json');
  };
  useCommands([
    { id: 'save-connection-log', label: 'Save the connection log as JSON', group: 'Connection', run: saveDiagnostics },
  ]);
  return (
    <section className="inspector" aria-label="Reconnect inspector">
      <div className="inspector-header">
        <h2>Reconnect inspector</h2>
        <FaultControls />
        <p title={detail}>{detail}</p>
        <IconButton icon={FileJson} label="Save as JSON" showsLabel onClick={saveDiagnostics} />
        <IconButton icon={X} label="Close the inspector" shortcut="I" onClick={toggleInspector} />
      </div>
      {isLive ? (
        <InspectorBody />
      ) : (
        <p className="empty">A log file has no connection to inspect. Close it to see the live connection log.</p>
      )}
    </section>
  );
}
