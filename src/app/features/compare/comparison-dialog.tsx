import { Archive, Radio, X } from 'lucide-react';
import { useStore } from 'zustand';
import { useCommandRegistry } from '../../commands/command-registry';
import { SESSION_LIST_COMMAND_ID } from '../../extension-api/session-entry';
import { Slot } from '../../extension-api/slot';
import { Swatch } from '../../rendering/traces/legend';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import { type Alignment, useActiveSession, useSessions } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { LogSource } from '../../sources/log/log-source';
import { MAX_SHOWN_SESSIONS } from '../../sources/shared/sample-budgets';
import { useDialogs } from '../../ui/dialog-store';
import { SelectField } from '../../ui/fields';
import { formatDateTime, formatDuration } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { Modal } from '../../ui/modal';
import { computeRunShift, findOverlayEndUs } from './alignment';
import './compare.css';
import { OffsetField } from './offset-field';
import { SetupTable } from './setup-table';
import { type RunRow, useRunRows } from './use-comparison';

function describeSource({ session: { source } }: RunRow): string {
  if (source.isLive) return source.name;
  const { fromUs, toUs } = source.getAvailableRange();
  return [source.noun, formatDateTime(fromUs), formatDuration(toUs - fromUs)].filter(Boolean).join(' · ');
}

/** Says what of a run is not overlaid as the user would expect. */
function RunWarnings({ row: { session, compared } }: { row: RunRow }) {
  const main = useActiveSession();
  const { overlays } = useStore(useSignalStyles().comparison);
  const shiftUs = overlays.find((overlay) => overlay.session === session)?.vehicle.overlayShiftUs ?? 0;
  const { source } = session;
  const leftOutTexts = source instanceof LogSource ? source.diagnostics.filter(({ kind }) => kind === 'left out') : [];
  return [
    compared &&
      computeRunShift(main, compared, 0).lacksLap &&
      'One of the two has no timed lap, so their starts are lined up.',
    compared &&
      !main.source.isLive &&
      findOverlayEndUs(main, session, shiftUs) === undefined &&
      'It does not overlap the main run. Line it up another way, or change its offset.',
    ...new Set(leftOutTexts.map(({ text }) => `Left out: ${text}`)),
  ].map(
    (text) =>
      text && (
        <p key={text} className="hint">
          {text}
        </p>
      ),
  );
}

function RunItem({ row, canClose }: { row: RunRow; canClose: boolean }) {
  const { session, label, compared } = row;
  const selection = useStore(session.vehicleSelection);
  const alignments: [Alignment, string][] = [
    ['start', 'Starts'],
    ['first lap', 'First laps'],
    ['best lap', useActiveSession().source.isLive ? 'Its best lap with the current lap' : 'Best laps'],
    ['clock', 'Clock times'],
  ];
  return (
    <li className="compare-run" aria-label={label}>
      <div className="compare-run-title">
        <Swatch trace={row.line} />
        <strong className="compare-name">{label}</strong>
        <span className="hint">{describeSource(row)}</span>
        {compared ? (
          <button type="button" className="button" onClick={row.makeMain}>
            Make main
          </button>
        ) : (
          <strong>Main</strong>
        )}
        {canClose && <IconButton icon={X} label={`Close ${label}`} onClick={row.close} />}
      </div>
      {compared && (
        <div className="row">
          <SelectField
            label="Line up"
            value={compared.alignment}
            options={alignments}
            onChange={(alignment) => row.update({ alignment })}
          />
          <OffsetField row={row} />
          {selection.vehicles.length > 1 && (
            <SelectField
              label="Car"
              value={getSelectedVehicle(selection)!}
              options={selection.vehicles.map((id) => [id, id] as const)}
              onChange={(selected) => session.vehicleSelection.setState({ selected })}
            />
          )}
        </div>
      )}
      <RunWarnings row={row} />
    </li>
  );
}

/** Lists the open runs with their alignment, and shows how their set-ups differ. */
export default function ComparisonDialog() {
  const dialogs = useDialogs();
  const sessions = useSessions();
  const commandRegistry = useCommandRegistry();
  const { live } = sessions;
  const hasLiveCar = useStore(live.vehicleSelection, ({ vehicles }) => vehicles.length > 0);
  const rows = useRunRows();
  return (
    <Modal title="Compare runs" isWide onClose={dialogs.close}>
      <div className="form">
        <ul className="compare-runs" aria-label="Open runs">
          {rows
            .filter(({ session }) => hasLiveCar || session !== live)
            .map((row) => (
              <RunItem key={row.label} row={row} canClose={rows.length > 1 || row.session !== live} />
            ))}
        </ul>
        {rows.length < MAX_SHOWN_SESSIONS ? (
          <div className="row">
            <button
              type="button"
              className="button"
              onClick={() => commandRegistry.find(SESSION_LIST_COMMAND_ID)?.run()}
            >
              <Archive aria-hidden /> Add a run or recording
            </button>
            <Slot name="openFileActions" mode="compare" />
            {hasLiveCar && rows.every(({ session }) => session !== live) && (
              <button type="button" className="button" onClick={() => sessions.compare(live)}>
                <Radio aria-hidden /> Add the live car
              </button>
            )}
          </div>
        ) : (
          <p className="hint">A comparison holds at most {MAX_SHOWN_SESSIONS} runs. Close one to add another.</p>
        )}
        {rows.length > 1 ? (
          <SetupTable rows={rows} />
        ) : (
          <p className="hint">
            Runs that you add are drawn with the main one in strip charts, XY plots, histograms, maps and lap overlays.
          </p>
        )}
      </div>
    </Modal>
  );
}
