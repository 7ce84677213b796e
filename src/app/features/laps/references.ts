import { useStore } from 'zustand';
import { isSameLapStart } from '../../../analysis/laps/boundaries';
import type { Lap, LapTrace } from '../../../analysis/results';
import { getTraceSignals } from '../../analysis-runner/config';
import { useLapSettings } from '../../analysis-runner/use-analysis-results';
import { useNotifications } from '../../notifications/notification-store';
import type { Overlay } from '../../rendering/traces/traces';
import type { AnalysisResults } from '../../session/analysis';
import { useActiveSession } from '../../session/session-manager';
import { getValues } from '../../storage/entries';
import { formatElapsed } from '../../ui/format';
import { useWorkspace } from '../../workspace/workspace';
import { type ComparedLaps, getComparedLapKey } from './compared-laps';
import { getLogLapKey } from './log-lap-key';
import { BEST_LAP_KEY, setSelectedReference, storeReferenceLap, useReferenceStore } from './reference-store';

/** This many recent laps of each car are listed, in addition to its best and pinned laps. */
const MAX_RECENT_LAPS = 30;
const MAX_COMPARED_LAPS = 100;
const MAX_STORED_SIGNALS = 12;

export const PREVIOUS_LAP_KEY = 'before';

export interface LapOrigin extends Pick<AnalysisResults, 'vehicle' | 'analysis'> {
  lap: Lap;
  /** Undefined for a lap of the main session. */
  run?: Overlay | undefined;
}

/** A lap that the overlay can compare another lap with. */
export interface ReferenceLap {
  key: string;
  label: string;
  /** `label` without the lap time, if it is known separately. */
  shortLabel?: string;
  /** Where its samples are. Undefined for a stored lap, and if there is no such lap yet. */
  origin?: LapOrigin | undefined;
  getTrace(names: string[]): LapTrace | undefined;
  select(): void;
}

export function describeLap({ number, timeUs }: Lap): string {
  return Number.isNaN(timeUs) ? `lap ${number}` : `lap ${number}, ${formatElapsed(timeUs)}`;
}

/** Pinning persists a lap's trace: in the recording for a live session, and in local storage for a log. */
export function usePinnedLaps() {
  const workspace = useWorkspace();
  const notifications = useNotifications();
  const session = useActiveSession();
  const referenceStore = useReferenceStore();
  const settings = useLapSettings();
  const { selectedKey } = useStore(referenceStore);
  const storedLaps = getValues(useStore(referenceStore.laps));
  const logName = session.source.isLive ? undefined : session.source.name;
  const getLapKey = ({ vehicle }: AnalysisResults, lap: Lap) => {
    if (!logName) return JSON.stringify([null, vehicle.id, lap.number]);
    // A checksum of the samples would change as a source loads more signals.
    if (session.source.loadSamples) return JSON.stringify([vehicle.id, lap.startUs, lap.endUs]);
    return getLogLapKey(logName, vehicle, lap, storedLaps);
  };
  const isPinned = (results: AnalysisResults, lap: Lap) =>
    logName
      ? storedLaps.some(({ key }) => key === getLapKey(results, lap))
      : results.analysis.pinnedLaps.some((atUs) => isSameLapStart(atUs, lap.startUs));

  const selectReference = (key: string) => setSelectedReference(referenceStore, key);
  const setPinned = (results: AnalysisResults, lap: Lap, shouldPin: boolean) => {
    const { analysis, vehicle } = results;
    const { layout } = workspace.getState();
    const layoutSignals = layout.pages.flatMap(({ panels }) => panels.flatMap(({ signals }) => signals));
    const names = [...new Set([...getTraceSignals(layout, settings), ...layoutSignals])].filter((name) =>
      vehicle.signals.has(name),
    );
    const trace = shouldPin ? analysis.getLapTrace(lap.startUs, names.slice(0, MAX_STORED_SIGNALS)) : undefined;
    if (shouldPin && !trace) {
      const text = `Lap ${lap.number} can't be a reference: its samples are no longer loaded, or the lap settings have no distance source.`;
      return notifications.show({ id: 'pin', text });
    }
    const key = getLapKey(results, lap);
    if (logName) storeReferenceLap(referenceStore, key, trace && { label: `${logName}, ${describeLap(lap)}`, trace });
    else session.analysisRunner?.setLapPinned(vehicle, lap.startUs, shouldPin);
    if (shouldPin || selectedKey === key) selectReference(shouldPin ? key : BEST_LAP_KEY);
    session.analysisRunner?.publishResults();
  };
  return { getLapKey, isPinned, setPinned, selectReference, storedLaps, selectedKey };
}

/** Returns the fastest lap that had ended by `asOfUs`, on the shared axis. */
function findBestLap({ vehicle }: AnalysisResults, laps: readonly Lap[], asOfUs: number): Lap | undefined {
  const endedLaps = laps.filter(({ endUs }) => endUs! + vehicle.clock.offsetUs <= asOfUs);
  const timedLaps = endedLaps.filter(({ timeUs }) => timeUs > 0);
  return endedLaps.find(({ isBest }) => isBest) ?? timedLaps.sort((a, b) => a.timeUs - b.timeUs)[0];
}

function listComparedLaps({ run, results }: ComparedLaps, selectReference: (key: string) => void): ReferenceLap[] {
  const laps = results?.analysis.getFinishedLaps().filter(({ number }) => number > 0) ?? [];
  const createReference = (key: string, shortLabel: string, label: string, lap: Lap | undefined): ReferenceLap => ({
    ...{ key, shortLabel, label },
    origin: lap && { ...results!, lap, run },
    getTrace: (names) => lap && results!.analysis.getLapTrace(lap.startUs, names),
    select: () => selectReference(key),
  });
  const { id } = run.vehicle;
  const best = laps.find(({ isBest }) => isBest);
  return [
    createReference(
      getComparedLapKey(run),
      `Best of ${id}`,
      `Best of ${id} (${best ? describeLap(best) : 'no timed lap'})`,
      best,
    ),
    ...laps
      .slice(-MAX_COMPARED_LAPS)
      .map((lap) =>
        createReference(
          getComparedLapKey(run, lap.startUs),
          `${id}, lap ${lap.number}`,
          `${id}, ${describeLap(lap)}`,
          lap,
        ),
      ),
  ];
}

/**
 * Lists the laps that `lap` can be compared with. The first is the same vehicle's best lap. A lap that ends after
 * `asOfUs`, on the shared axis, does not count as a best lap.
 */
export function listReferenceLaps(
  vehicleResults: AnalysisResults,
  lap: Lap | undefined,
  otherResults: readonly AnalysisResults[],
  pins: ReturnType<typeof usePinnedLaps>,
  comparedLaps: readonly ComparedLaps[],
  asOfUs = Number.POSITIVE_INFINITY,
): ReferenceLap[] {
  const createDynamicReference = (
    key: string,
    role: string,
    { analysis, vehicle }: AnalysisResults,
    target: Lap | undefined,
  ): ReferenceLap => ({
    key,
    shortLabel: role,
    origin: target && { lap: target, vehicle, analysis },
    label: target ? `${role} (${describeLap(target)})` : role,
    getTrace: (names) => target && analysis.getLapTrace(target.startUs, names),
    select: () => pins.selectReference(key),
  });
  const vehicleLaps = [vehicleResults, ...otherResults].map((results) => ({
    results,
    laps: results.analysis.getFinishedLaps(),
  }));
  const bestLapReferences = vehicleLaps.map(({ results, laps }) => {
    const { id } = results.vehicle;
    const best = findBestLap(results, laps, asOfUs);
    return results === vehicleResults
      ? createDynamicReference(BEST_LAP_KEY, 'Best', vehicleResults, best)
      : createDynamicReference(`best of ${id}`, `Best of ${id}`, results, best);
  });
  const previousLap = vehicleLaps[0]!.laps.findLast(
    ({ startUs, number }) => number > 0 && startUs < (lap?.startUs ?? Number.NaN),
  );
  const fixedReferences = vehicleLaps.flatMap(({ results, laps }) =>
    laps
      .filter(
        (candidate, index) =>
          candidate.number > 0 && (index >= laps.length - MAX_RECENT_LAPS || pins.isPinned(results, candidate)),
      )
      .reverse()
      .map((candidate) => ({
        key: pins.getLapKey(results, candidate),
        shortLabel: `${results.vehicle.id}, lap ${candidate.number}`,
        label: `${results.vehicle.id}, ${describeLap(candidate)}`,
        origin: { ...results, lap: candidate },
        getTrace: (names: string[]) => results.analysis.getLapTrace(candidate.startUs, names),
        select: () => pins.setPinned(results, candidate, true),
      })),
  );
  const storedReferences = pins.storedLaps
    .filter(({ key }) => !fixedReferences.some((candidate) => candidate.key === key))
    .map(({ key, label, trace }) => ({ key, label, getTrace: () => trace, select: () => pins.selectReference(key) }));
  return [
    ...bestLapReferences,
    createDynamicReference(PREVIOUS_LAP_KEY, 'The lap before', vehicleResults, previousLap),
    ...storedReferences,
    ...fixedReferences,
    ...comparedLaps.flatMap((runLaps) => listComparedLaps(runLaps, pins.selectReference)),
  ];
}
