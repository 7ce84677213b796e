import type { PatternCoverage } from '../../../coverage/types';
import { compilePatterns } from '../../../protocol/glob';
import { concatColumns } from '../../../series/columns';
import { MS_US } from '../../../time/units';
import { MAX_HISTORY_US, SAMPLE_BUDGET } from '../../session/retention';
import type { Session } from '../../session/session';
import type { SeriesBatch, TelemetryStore } from '../../session/telemetry';
import type { LiveSource } from '../../sources/live/live-source';
import { createYielder } from '../../ui/yield';
import type { Database } from './database';
import { groupChunkKeys, type RecordingContents, readContents, readSignals } from './read';
import { clipCoverage } from './recorded-coverage';
import { fromStoredRecording } from './stored-rows';

const FIRST_GROUP_SAMPLES = 300_000;

/** The part of a recording that one tab restores. Coverage is restored only for the samples that are. */
interface ResumeScope {
  hasSignal(vehicle: string, name: string): boolean;
  hasCoverage(entry: PatternCoverage): boolean;
}

/**
 * An empty `vehicles` or `patterns` matches everything, for example when the vehicles or the layout are not known yet.
 */
export function createResumeScope(vehicles: readonly string[], patterns: readonly string[]): ResumeScope {
  const hasVehicle = (id: string) => vehicles.length === 0 || vehicles.includes(id);
  const matches = compilePatterns(patterns);
  return {
    hasSignal: (vehicle, name) => hasVehicle(vehicle) && (patterns.length === 0 || matches(name)),
    hasCoverage: ({ vehicle, pattern }) => hasVehicle(vehicle) && (patterns.length === 0 || patterns.includes(pattern)),
  };
}

/**
 * Returns the newest part of the latest recording of `server`, within `MAX_HISTORY_US` and `SAMPLE_BUDGET`. Returns
 * undefined if none is that recent.
 */
export async function findResumableRecording(
  database: Database,
  server: string,
  nowMs: number,
): Promise<RecordingContents | undefined> {
  const getAgeUs = (writtenAtMs: number) => Math.abs(nowMs - writtenAtMs) * MS_US;
  const [recording] = (await database.getAll('recordings'))
    .map(fromStoredRecording)
    .filter((candidate) => candidate.server === server && getAgeUs(candidate.writtenAtMs) < MAX_HISTORY_US)
    .sort((a, b) => b.writtenAtMs - a.writtenAtMs);
  if (!recording) return undefined;
  let sinceUs = recording.toUs - MAX_HISTORY_US;
  const contents = await readContents(database, recording.id, sinceUs);
  let sampleCount = contents.keys.reduce((sum, key) => sum + key[3], 0);
  while (sampleCount > SAMPLE_BUDGET) {
    const [, toUs, , count] = contents.keys.shift()!;
    sampleCount -= count;
    sinceUs = toUs;
  }
  return { ...contents, coverage: clipCoverage(contents.coverage, sinceUs) };
}

/**
 * Restores the client's clocks and coverage, so that it continues from the end of the recording. Call it before
 * subscribing.
 */
export function resumeClient(
  source: LiveSource,
  telemetry: TelemetryStore,
  contents: RecordingContents,
  scope: ResumeScope,
): void {
  source.restoringBeforeUs = contents.recording.toUs;
  for (const [vehicle, clock] of contents.clocks) void source.liveWorker.restoreClock(vehicle, clock);
  void source.client.restoreCoverage(contents.coverage.filter(scope.hasCoverage));
  telemetry.setState((state) => ({ descriptions: new Map([...contents.descriptions, ...state.descriptions]) }));
}

/**
 * Restores the samples, newest first, while live ones arrive. Merging older samples moves all newer ones, so each group
 * is twice the size of the last, which keeps the total cost linear.
 */
export async function resumeSamples(
  database: Database,
  { keys, clocks }: RecordingContents,
  scope: ResumeScope,
  { telemetry }: Session,
  mergeBatch: (batch: SeriesBatch) => void,
): Promise<void> {
  const yieldIfDue = createYielder();
  for (const keyGroup of groupChunkKeys(keys.toReversed(), (index) => FIRST_GROUP_SAMPLES * 2 ** index)) {
    const signals = await readSignals(database, keyGroup.reverse());
    for (const { vehicle, name, columnParts } of signals) {
      if (!scope.hasSignal(vehicle, name)) continue;
      const clock = telemetry.getState().vehicles.get(vehicle)?.clock ?? clocks.get(vehicle)!;
      mergeBatch({ vehicle, clock, signals: [{ name, columns: concatColumns(columnParts.splice(0)) }] });
      await yieldIfDue();
    }
  }
}
