import type { SampleBlock } from '../../../../protocol/history';
import type { ImportConfirmation } from '../../../../protocol/log-import';
import { IntervalSet } from '../../../../time/interval-set';
import { padSpan, type Span } from '../../../../time/span';
import { HOUR_US, MIN_DATE_US, MINUTE_US, SECOND_US } from '../../../../time/units';
import { concatenateDoubles, getColumnsSpan, pickSamples, type SignalColumns, sliceColumns } from '../signal-columns';
import { IMPORT_EPOCH } from '../stored/schema';
import type { HistoryDatabase } from './history-database';
import { listSignals, readSignals } from './queries';
import { compareSamples, removeEqualSamples } from './sample-matching';

/** A sample that the radio delivered up to this much later than usual is still recognized. */
const MAX_DELAY_US = 5 * MINUTE_US;
/** How far the ingest times of one sample in the log and from the radio otherwise differ. */
const MAX_DISTANCE_US = 30 * SECOND_US;
/** A signal that the vehicle sent this close to a log's time may also have been sent in a gap that the log fills. */
const NEARBY_SIGNALS_US = HOUR_US;
/** How many signals are compared with the stored samples in one step. */
const SIGNALS_PER_STEP = 8;

/** Stores those samples of `blocks` that are new and in `storedSpan` as one segment, and returns their number. */
export async function importSamples(
  database: HistoryDatabase,
  vehicle: string,
  blocks: SampleBlock[],
  storedSpan: Span,
): Promise<number> {
  const span = getColumnsSpan(blocks);
  const nearbySpan = padSpan(span, MAX_DISTANCE_US);
  // An uptime that recurs minutes later belongs to the next boot.
  const hasDates = blocks.every(({ carUs }) => carUs[0]! >= MIN_DATE_US);
  const delayedSpan = hasDates ? { ...nearbySpan, toUs: span.toUs + MAX_DELAY_US } : nearbySpan;
  const signals: SignalColumns[] = [];
  for (let index = 0; index < blocks.length; index += SIGNALS_PER_STEP) {
    const group = blocks.slice(index, index + SIGNALS_PER_STEP);
    const selection = { vehicle, names: group.map(({ name }) => name) };
    // Earlier imports must not affect the comparison with the radio's samples, or a second import would differ.
    const receivedSignals = readSignals(database, selection, delayedSpan, [IMPORT_EPOCH]);
    const storedSignals = readSignals(database, selection, nearbySpan);
    for (const block of group) {
      const [received, stored] = [receivedSignals, storedSignals].map((all) =>
        all.find(({ name }) => name === block.name),
      );
      let signal: SignalColumns = { ...block, createdOffsetsUs: new Float64Array(block.values.length) };
      if (received) signal = pickSamples(signal, compareSamples(signal, received).absentIndexes);
      signal = sliceColumns(signal, storedSpan);
      if (stored) signal = removeEqualSamples(signal, stored);
      if (signal.values.length > 0) signals.push(signal);
    }
    await database.timeSlicer.waitForTimeSlice();
  }
  if (signals.length === 0) return 0;
  const { spans, journal } = database;
  await database.storeSegment({ id: journal.allocateSegmentId(), vehicle, epoch: IMPORT_EPOCH }, signals, () =>
    spans.addActivity(vehicle, concatenateDoubles(signals.map(({ ingestUs }) => ingestUs)).sort()),
  );
  return signals.reduce((count, { values }) => count + values.length, 0);
}

export async function confirmImport(database: HistoryDatabase, confirmation: ImportConfirmation): Promise<void> {
  const { vehicle, names, description } = confirmation;
  const spans = new IntervalSet(confirmation.spans.filter(({ fromUs, toUs }) => fromUs < toUs)).slice();
  if (spans.length === 0) return;
  const nearbySpan = { fromUs: spans[0]!.fromUs - NEARBY_SIGNALS_US, toUs: spans.at(-1)!.toUs + NEARBY_SIGNALS_US };
  const { signals } = await listSignals(database, { vehicle }, nearbySpan);
  const absentNames = [...new Set(signals.map(({ name }) => name)).difference(new Set(names))];
  database.connection.runTransaction(() => database.imports.add(vehicle, { spans, names, absentNames, description }));
}
