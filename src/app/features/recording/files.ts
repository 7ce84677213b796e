/** Reads a recording from the database, to save it as a file or open it as a log. */

import { formatCount } from '../../../logs/diagnostics';
import { type RecordingPart, writeRecording } from '../../../logs/formats/recording/write';
import { createCarTimeConverter } from '../../../series/car-clock';
import { concatColumns } from '../../../series/columns';
import { DEFINITIONS_STATE_NAME, type Definitions } from '../../session/recorded-definitions';
import type { OpenMode, SessionManager } from '../../session/session-manager';
import { createLogSession, showLog } from '../../sources/log/show-log';
import { toStoredExtras } from '../../sources/log/stored-extras';
import type { JobControl } from '../../ui/job';
import { createYielder } from '../../ui/yield';
import type { Workspace } from '../../workspace/workspace';
import type { Database } from './database';
import { getFileDefinitions } from './definitions';
import { groupChunkKeys, type RecordingContents, readContents, readSignals } from './read';
import { markGapsLost } from './recorded-coverage';
import { getRecordingTitle } from './types';

const READ_GROUP_SAMPLES = 2_000_000;

/** Yields a recording's samples, oldest first, signal by signal within each group of about `READ_GROUP_SAMPLES`. */
async function* readSamples(
  database: Database,
  { keys, recording }: RecordingContents,
  { signal, onProgress }: JobControl,
) {
  const yieldIfDue = createYielder(signal);
  let readCount = 0;
  for (const keyGroup of groupChunkKeys(keys, () => READ_GROUP_SAMPLES)) {
    for (const { vehicle, name, columnParts } of await readSignals(database, keyGroup)) {
      const columns = concatColumns(columnParts);
      yield { vehicle, name, columns };
      readCount += columns.timeUs.length;
      onProgress(readCount / recording.sampleCount);
      await yieldIfDue();
    }
  }
}

async function* generateFileParts(
  database: Database,
  id: string,
  layout: Definitions,
  control: JobControl,
): AsyncGenerator<RecordingPart> {
  const contents = await readContents(database, id);
  const { clocks, descriptions, coverage, persistedState } = contents;
  const extras = toStoredExtras({
    clocks,
    descriptions,
    coverage: markGapsLost(coverage),
    persistedState: {
      ...persistedState,
      [DEFINITIONS_STATE_NAME]: getFileDefinitions(id, persistedState[DEFINITIONS_STATE_NAME], layout),
    },
  });
  yield { kind: 'extras', extras };
  for (const vehicle of clocks.keys())
    yield { kind: 'vehicle', vehicle, lapMarksUs: descriptions.get(vehicle)?.lapMarksUs };
  for await (const { vehicle, name, columns } of readSamples(database, contents, control)) {
    const { timeUs, values, segmentIds } = columns;
    const toCarUs = createCarTimeConverter(clocks.get(vehicle)!);
    const unit = descriptions.get(vehicle)?.signals?.find((signal) => signal.name === name)?.unit;
    const carUs = timeUs.map((atUs, index) => Math.round(toCarUs(atUs, segmentIds[index]!)));
    yield { kind: 'samples', vehicle, name, unit, carUs, values, clockSegments: segmentIds };
  }
}

export async function createRecordingFile(
  database: Database,
  id: string,
  layout: Definitions,
  control: JobControl,
): Promise<Blob> {
  const frames: Blob[] = [];
  for await (const bytes of writeRecording(generateFileParts(database, id, layout, control)))
    frames.push(new Blob([bytes]));
  return new Blob(frames, { type: 'application/octet-stream' });
}

export async function openRecording(
  services: { sessions: SessionManager; workspace: Workspace },
  database: Database,
  id: string,
  control: JobControl,
  mode?: OpenMode,
) {
  const contents = await readContents(database, id);
  const { recording, clocks, coverage } = contents;
  const text = `${formatCount(recording.sampleCount, 'sample')} that this browser recorded from ${recording.server}.`;
  const session = createLogSession(services.sessions, getRecordingTitle(recording), [{ kind: 'understood', text }]);
  // A recording that is in progress grows, so its samples do not identify it.
  session.source.storageKey = id;
  for await (const { vehicle, ...signal } of readSamples(database, contents, control)) {
    session.merge({ vehicle, clock: clocks.get(vehicle)!, signals: [signal], transfersOwnership: true });
  }
  await showLog(services, session, { ...contents, coverage: markGapsLost(coverage) }, control.signal, mode);
}
