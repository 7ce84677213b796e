import { proxy, transfer } from 'comlink';
import { type FormEvent, useEffect, useMemo, useReducer, useState } from 'react';
import { useStore } from 'zustand';
import { LAP_CHANNEL_NAMES } from '../../../analysis/laps/channel-names';
import { formatCount } from '../../../logs/diagnostics';
import { isValidWideRate, MAX_WIDE_RATE_HZ } from '../../../logs/formats/csv-export/write';
import { compilePatterns } from '../../../protocol/glob';
import { getTransferList } from '../../../series/columns';
import { hasUnloadedSamples } from '../../../series/summary';
import { ALL_TIME, type Span } from '../../../time/span';
import { SECOND_US } from '../../../time/units';
import { useLapSettings } from '../../analysis-runner/use-analysis-results';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import { useKnownSignalNames } from '../../session/known-signals';
import { SampleBudgetError } from '../../session/retention';
import type { Session } from '../../session/session';
import { useActiveSession } from '../../session/session-manager';
import { getLoadedSpan, iterateAllSeries, type TelemetryState } from '../../session/telemetry';
import { useDialogs } from '../../ui/dialog-store';
import { CheckboxField, SelectField } from '../../ui/fields';
import { compareNatural, formatDuration } from '../../ui/format';
import { type JobControl, JobStatus, useJob } from '../../ui/job';
import { Modal } from '../../ui/modal';
import { runInWorker } from '../../ui/run-in-worker';
import { saveFile } from '../../ui/save-file';
import { createYielder } from '../../ui/yield';
import { getSourceUnit } from '../../workspace/display-units';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';
import './export.css';
import { createFileName } from '../../ui/file-name';
import type { createExportBlob, ExportFormat } from './export-file';
import { readLapSpans } from './export-laps';
import { FormatFields } from './format-fields';
import { getExportSpan, listUnloadedSignals, loadSignals } from './load-signals';
import { RelayDownloads } from './relay-downloads';
import { SignalSelector } from './signal-selector';
import { countSamples, type ExportSelection, takeSnapshot } from './snapshot';
import { type ExportChoices, useExportChoices } from './stored-choices';
import TableButton from './table-button';
import { useRelayHistory } from './use-relay-history';

/** This many cells make several gigabytes of text. */
const MAX_WIDE_CELLS = 500_000_000;
const RECOUNT_INTERVAL_MS = 1_000;

type RangeOption = ExportChoices['range'] | 'cursors';

/** Returns the time ranges that can be exported, from the view's state when the dialog opens. */
function getRangeOptions({ view, source }: Session): [RangeOption, string, Span][] {
  const { cursorUs, referenceUs } = view.getState();
  const visibleSpan = view.getSpan();
  const rangeOptions: [RangeOption, string, Span][] = [
    ['loaded', source.loadSamples ? `The whole ${source.noun}` : 'All loaded data', ALL_TIME],
    ['visible', `The visible span (${formatDuration(visibleSpan.toUs - visibleSpan.fromUs)})`, visibleSpan],
  ];
  if (cursorUs === undefined || referenceUs === undefined) return rangeOptions;
  const cursorSpan = { fromUs: Math.min(cursorUs, referenceUs), toUs: Math.max(cursorUs, referenceUs) + 1 };
  return [
    ...rangeOptions,
    ['cursors', `Between the cursors (${formatDuration(cursorSpan.toUs - cursorSpan.fromUs)})`, cursorSpan],
  ];
}

/** Estimates the number of cells in a wide CSV file. */
function estimateCellCount(
  selections: readonly ExportSelection[],
  span: Span,
  loadedSpan: Span | undefined,
  rateHz: number,
): number {
  const lengthUs = loadedSpan ? Math.min(span.toUs, loadedSpan.toUs) - Math.max(span.fromUs, loadedSpan.fromUs) : 0;
  return (lengthUs / SECOND_US) * rateHz * selections.length;
}

/** A lap channel's column would replace the computed channel when the file is opened, so it must be asked for. */
const isExportedByDefault = (name: string) => !LAP_CHANNEL_NAMES.includes(name);

function listSortedSeries(state: TelemetryState): Omit<ExportSelection, 'unit'>[] {
  return [...iterateAllSeries(state)].sort(
    (a, b) => compareNatural(a.vehicle.id, b.vehicle.id) || compareNatural(a.name, b.name),
  );
}

async function writeFile(
  selections: ExportSelection[],
  span: Span,
  format: ExportFormat,
  { signal, onProgress }: JobControl,
) {
  const snapshots = await takeSnapshot(selections, span, format.kind === 'wide', createYielder(signal));
  const buffers = getTransferList(snapshots.flatMap(({ chunks }) => chunks));
  const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
  return runInWorker<typeof createExportBlob, Blob>(worker, signal, (createBlob) =>
    createBlob(transfer(snapshots, buffers), format, proxy(onProgress)),
  );
}

export default function ExportDialog() {
  const dialogs = useDialogs();
  const workspace = useWorkspace();
  const signalStyles = useSignalStyles();
  const session = useActiveSession();
  const { telemetry, source } = session;
  const vehicles = useStore(telemetry, (state) => state.vehicles);
  const catalogues = useStore(telemetry, (state) => state.catalogues);
  const followedIds = useStore(session.vehicleSelection, (state) => state.vehicles);
  const knownNames = useKnownSignalNames();
  const relay = useRelayHistory();
  const [isLoading, setLoading] = useState(false);
  const [isOverBudget, setOverBudget] = useState(false);
  const [, forceRender] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(forceRender, RECOUNT_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  const job = useJob();
  const rangeOptions = useMemo(() => getRangeOptions(session), [session]);
  const [choices, updateChoices] = useExportChoices();
  const { scope, format: kind, rateHz, excludedVehicles } = choices;
  const [rangeOption, setRangeOption] = useState<RangeOption>(
    rangeOptions.some(([name]) => name === 'cursors') ? 'cursors' : source.continuesLive ? 'visible' : choices.range,
  );
  const selectedNames = useMemo(() => new Set(choices.names), [choices.names]);
  const hasLaps = useLapSettings() !== undefined;
  const fileType = kind === 'parquet' ? 'parquet' : 'csv';
  const availableIds = [...new Set([...followedIds, ...vehicles.keys()])].sort(compareNatural);
  // A single car has no checkbox.
  const isVehicleIncluded = (id: string) => availableIds.length === 1 || !excludedVehicles.includes(id);
  const setVehicleIncluded = (id: string, isIncluded: boolean) =>
    updateChoices({
      excludedVehicles: isIncluded ? excludedVehicles.filter((other) => other !== id) : [...excludedVehicles, id],
    });

  // Memoized, because the dialog renders on every progress update and thousands of names are slow to sort.
  const sortedSeries = useMemo(() => listSortedSeries({ ...telemetry.getState(), vehicles }), [telemetry, vehicles]);
  const pagePatterns = getCurrentPage(workspace.getState()).panels.flatMap((panel) => panel.signals);
  const isInScope = {
    all: isExportedByDefault,
    loaded: isExportedByDefault,
    page: compilePatterns(pagePatterns),
    chosen: (name: string) => selectedNames.has(name),
  }[scope];
  const selectSeries = (entries: typeof sortedSeries) =>
    entries
      .filter(({ vehicle, name }) => isVehicleIncluded(vehicle.id) && isInScope(name))
      .map((entry): ExportSelection => {
        const style = signalStyles.resolver.getState()(entry.vehicle.id, entry.name);
        return { ...entry, unit: getSourceUnit(style), states: style.states };
      });
  const selections = selectSeries(sortedSeries);
  const span = rangeOptions.find(([name]) => name === rangeOption)![2];
  const unloadedSignals = source.isLive
    ? listUnloadedSignals({ vehicles, catalogues }, followedIds.filter(isVehicleIncluded))
    : [];
  const unloadedCount =
    (scope === 'loaded' ? 0 : unloadedSignals.filter(({ name }) => isInScope(name)).length) +
    selections.filter(({ series }) => hasUnloadedSamples(series, span)).length;
  const vehicleIds = [...new Set(selections.map(({ vehicle }) => vehicle.id))];
  const sampleCount = countSamples(selections, span);
  const loadedSpan = source.loadSamples ? source.getAvailableRange() : getLoadedSpan(telemetry.getState());
  const rateError =
    kind !== 'wide'
      ? undefined
      : !(rateHz && isValidWideRate(rateHz))
        ? `Enter a rate above 0 and up to ${MAX_WIDE_RATE_HZ} Hz.`
        : estimateCellCount(selections, span, loadedSpan, rateHz) > MAX_WIDE_CELLS
          ? `That makes over ${formatCount(MAX_WIDE_CELLS, 'cell')}. Lower the rate, or export fewer signals or a shorter span.`
          : undefined;

  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    job.start(async (control) => {
      setOverBudget(false);
      setLoading(true);
      try {
        if (scope !== 'loaded') await loadSignals(session, isInScope, span, relay, control);
      } catch (error) {
        setOverBudget(error instanceof SampleBudgetError);
        throw error;
      } finally {
        setLoading(false);
      }
      const loadedSelections = selectSeries(listSortedSeries(telemetry.getState()));
      if (countSamples(loadedSelections, span) === 0)
        throw new Error('The server has no samples of these signals in this span.');
      const title = [...new Set(loadedSelections.map(({ vehicle }) => vehicle.id))].join(' ');
      const name = createFileName(
        title,
        Math.max(span.fromUs, getLoadedSpan(telemetry.getState())!.fromUs),
        `.${fileType}`,
      );
      const format: ExportFormat =
        kind === 'wide'
          ? {
              kind,
              rateHz: rateHz!,
              includesElapsed: choices.includesElapsed,
              lapsByVehicle: choices.includesLap && hasLaps ? await readLapSpans(session, control.signal) : undefined,
            }
          : { kind };
      saveFile(await writeFile(loadedSelections, span, format, control), name);
      dialogs.close();
    });
  };

  return (
    <Modal title="Export" onClose={dialogs.close}>
      <form className="form" onSubmit={handleSubmit}>
        {availableIds.length > 1 && (
          <fieldset className="row export-vehicles" aria-label="Cars">
            {availableIds.map((id) => (
              <CheckboxField
                key={id}
                label={id}
                value={isVehicleIncluded(id)}
                onChange={(isOn) => setVehicleIncluded(id, isOn)}
              />
            ))}
          </fieldset>
        )}
        <div className="row">
          <SelectField<RangeOption>
            label="Span"
            value={rangeOption}
            options={rangeOptions.map(([name, label]) => [name, label])}
            onChange={(range) => {
              setRangeOption(range);
              if (range !== 'cursors') updateChoices({ range });
            }}
          />
          <SelectField<ExportChoices['scope']>
            label="Signals"
            value={scope}
            options={[
              ['all', 'All'],
              ...(unloadedSignals.length > 0 || scope === 'loaded' || (source.isLive && job.error)
                ? [
                    [
                      'loaded',
                      `Those already loaded (${sortedSeries.length} of ${sortedSeries.length + unloadedSignals.length})`,
                    ] as const,
                  ]
                : []),
              ['page', 'Those on this page'],
              ['chosen', 'Chosen…'],
            ]}
            onChange={(next) => updateChoices({ scope: next })}
          />
        </div>
        {(unloadedCount > 0 || isLoading) && (
          <p className="hint" role="status">
            {isLoading
              ? 'Loading signals from the server…'
              : `Download first loads ${formatCount(unloadedCount, 'signal')} from the server.`}
          </p>
        )}
        {scope === 'chosen' && (
          <SignalSelector
            names={knownNames}
            selectedNames={selectedNames}
            onChange={(names) => updateChoices({ names: [...names] })}
          />
        )}
        <FormatFields
          choices={choices}
          vehicleIds={vehicleIds}
          hasLaps={hasLaps}
          rateError={rateError}
          onChange={updateChoices}
        />
        <JobStatus job={job} label="Export progress" />
        {isOverBudget && relay && (
          <RelayDownloads
            relay={relay}
            vehicleIds={followedIds.filter(isVehicleIncluded)}
            format={fileType}
            span={getExportSpan(session, span)}
          />
        )}
        <div className="row actions">
          <p className="hint export-count">
            {sampleCount > 0
              ? `${formatCount(sampleCount, 'sample')} of ${formatCount(selections.length, 'signal')}${unloadedCount > 0 ? ' so far' : ''}`
              : unloadedCount === 0 && 'No samples to export'}
          </p>
          <button
            type="submit"
            className="button primary"
            disabled={sampleCount + unloadedCount === 0 || rateError !== undefined || job.progress !== undefined}
          >
            Download
          </button>
        </div>
        <div className="row export-tables">
          {(['laps', 'alarms', 'markers'] as const).map((table) => (
            <TableButton key={table} table={table} vehicles={availableIds.filter(isVehicleIncluded)} />
          ))}
        </div>
      </form>
    </Modal>
  );
}
