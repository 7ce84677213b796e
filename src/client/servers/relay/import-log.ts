import type { VehicleDescription } from '../../../protocol/catalogue';
import { RUN_TEXT_LIMITS, type Run, type RunChanges, type RunTextField } from '../../../protocol/history';
import {
  IMPORT_OVERLAP_US,
  type ImportTarget,
  type LogAlignment,
  type LogColumns,
  MAX_PROBE_SIGNALS,
} from '../../../protocol/log-import';
import { countIndexesWhile } from '../../../time/binary-search';
import { IntervalSet } from '../../../time/interval-set';
import { getBoundingSpan, intersectSpans, padSpan, type Span, shiftSpan } from '../../../time/span';
import { HOUR_US, MIN_DATE_US, MINUTE_US, SECOND_US } from '../../../time/units';
import type { RelayHistoryClient } from './history-client';

const BATCH_SAMPLES = 250_000;
const PROBE_SAMPLES = 300_000;
/** How many samples of each signal are examined to choose the probes. */
const SCORED_SAMPLES = 1_000;
/** How far from a given start time, and from a log's own date, the relay looks for its samples. A date may be local time. */
const START_TOLERANCE_US = 15 * MINUTE_US;
const DATE_TOLERANCE_US = 15 * HOUR_US;
/** In a longer silence the logger may have been off, so the log does not confirm it. */
const MIN_SILENCE_US = 5 * SECOND_US;

export interface LogImport {
  vehicle: string;
  /** Each has at least one sample. */
  signals: readonly LogColumns[];
  /** Its lap marks are on the log's clock. */
  description?: VehicleDescription | undefined;
  fileName: string;
  details: Partial<Record<'driver' | 'venue' | 'session' | 'comment', string>>;
  /** The time of the log's first sample, if the user gave it. */
  startUs?: number | undefined;
}

export interface ImportResult extends Span {
  sampleCount: number;
  addedCount: number;
  /** What determined the log's time: the relay's own samples, the given start time, or the log's date. */
  alignedBy: 'samples' | 'start' | 'date';
  runs: Run[];
}

/** The log's time cannot be determined, or is not in the past. `message` is a sentence. Nothing was imported. */
export class StartTimeRequiredError extends Error {}

const countBefore = (timeUs: Float64Array, limitUs: number): number =>
  countIndexesWhile(timeUs.length, (index) => timeUs[index]! < limitUs);

const sliceSignal = ({ name, timeUs, values }: LogColumns, from: number, to: number): LogColumns => ({
  name,
  timeUs: timeUs.subarray(from, to),
  values: values.subarray(from, to),
});

/** A signal with many distinct values identifies a run best. A counter does so worst, since each run repeats it. */
function scoreProbe({ values }: LogColumns): number {
  const count = Math.min(SCORED_SAMPLES, values.length);
  const scored = Array.from({ length: count }, (_, index) => values[Math.floor((index * values.length) / count)]!);
  const isCounter = scored.every((value, index) => index === 0 || value >= scored[index - 1]!);
  return new Set(scored).size / (isCounter ? SCORED_SAMPLES : 1);
}

async function findAlignment(
  client: RelayHistoryClient,
  { vehicle, signals, startUs }: LogImport,
  logSpan: Span,
  signal: AbortSignal | undefined,
): Promise<ImportTarget & Pick<ImportResult, 'alignedBy'>> {
  const hasDate = logSpan.fromUs >= MIN_DATE_US;
  const expectedOffsetUs = startUs === undefined ? (hasDate ? 0 : undefined) : startUs - logSpan.fromUs;
  const status = await client.fetchStatus(signal);
  if (!status) throw new Error('the server is not a Pitwall relay');
  const toleranceUs = startUs === undefined ? DATE_TOLERANCE_US : START_TOLERANCE_US;
  const searchSpan =
    expectedOffsetUs === undefined
      ? { fromUs: 0, toUs: status.nowUs }
      : shiftSpan(padSpan(logSpan, toleranceUs), expectedOffsetUs);
  const query = { vehicle, fromUs: Math.min(searchSpan.fromUs, status.nowUs), toUs: searchSpan.toUs };
  const storedNames = new Set((await client.fetchSignals(query, signal)).signals.map(({ name }) => name));
  const probes = signals
    .filter(({ name }) => storedNames.has(name))
    .map((columns) => sliceSignal(columns, 0, PROBE_SAMPLES))
    .map((probe) => ({ probe, score: scoreProbe(probe) }))
    .sort((first, second) => second.score - first.score)
    .slice(0, MAX_PROBE_SIGNALS)
    .map(({ probe }) => probe);
  const { alignments, relayId } = await client.findAlignments(query, probes, signal);
  if (expectedOffsetUs === undefined && alignments.length !== 1) {
    const reason =
      alignments.length === 0
        ? `the relay has no samples of ${vehicle} that match it`
        : `it matches the relay's samples of ${vehicle} at several times`;
    throw new StartTimeRequiredError(`The log's clock is not a date, and ${reason}.`);
  }
  const offsetUs = expectedOffsetUs ?? 0;
  const getDistanceUs = ({ ingestOffsetUs }: LogAlignment): number => Math.abs(ingestOffsetUs - offsetUs);
  const [nearest] = alignments.sort((first, second) => getDistanceUs(first) - getDistanceUs(second));
  if (logSpan.toUs + (nearest?.ingestOffsetUs ?? offsetUs) > status.nowUs)
    throw new StartTimeRequiredError("The log would end in the future, by the relay's clock.");
  if (nearest) return { ...nearest, relayId, alignedBy: 'samples' };
  return {
    carOffsetUs: offsetUs,
    ingestOffsetUs: offsetUs,
    relayId,
    alignedBy: startUs === undefined ? 'date' : 'start',
  };
}

interface Batch {
  span: Span;
  /** The samples in `span`, and those of the overlap around it. */
  signals: LogColumns[];
  /** The number of the log's samples before the end of `span`. */
  cumulativeCount: number;
}

/** Splits the log by time into parts of about `BATCH_SAMPLES`. The same log always gives the same parts. */
function* splitIntoBatches(signals: readonly LogColumns[], logSpan: Span): Generator<Batch> {
  const countAllBefore = (limitUs: number): number =>
    signals.reduce((count, { timeUs }) => count + countBefore(timeUs, limitUs), 0);
  for (let { fromUs } = logSpan; fromUs < logSpan.toUs;) {
    const maxCount = countAllBefore(fromUs) + BATCH_SAMPLES;
    let toUs = fromUs + 1;
    for (let stepUs = 2 ** 52; stepUs >= 1; stepUs /= 2)
      if (toUs + stepUs <= logSpan.toUs && countAllBefore(toUs + stepUs) <= maxCount) toUs += stepUs;
    let overlapUs = IMPORT_OVERLAP_US;
    while (overlapUs > 0 && countAllBefore(toUs + overlapUs) - countAllBefore(fromUs - overlapUs) > 2 * BATCH_SAMPLES)
      overlapUs >>= 1;
    const sentSpan = padSpan({ fromUs, toUs }, overlapUs);
    const parts = signals.map((columns) =>
      sliceSignal(columns, countBefore(columns.timeUs, sentSpan.fromUs), countBefore(columns.timeUs, sentSpan.toUs)),
    );
    yield {
      span: { fromUs, toUs },
      signals: parts.filter(({ values }) => values.length > 0),
      cumulativeCount: countAllBefore(toUs),
    };
    fromUs = toUs;
  }
}

/** Returns the spans in which the logger was recording. */
function findRecordedSpans(signals: readonly LogColumns[]): Span[] {
  const densest = signals.reduce((first, second) => (second.values.length > first.values.length ? second : first));
  const intervalsUs = densest.timeUs.subarray(1, SCORED_SAMPLES).map((atUs, index) => atUs - densest.timeUs[index]!);
  const silenceUs = Math.max(MIN_SILENCE_US, 3 * (intervalsUs.sort()[(intervalsUs.length - 1) >> 1] ?? 0));
  const spans = new IntervalSet();
  for (const timeUs of new Set(signals.map((columns) => columns.timeUs))) {
    for (let from = 0, to = 1; from < timeUs.length; from = to++) {
      while (to < timeUs.length && timeUs[to]! - timeUs[to - 1]! < silenceUs) to++;
      spans.add({ fromUs: timeUs[from]!, toUs: timeUs[to - 1]! + 1 });
    }
  }
  return spans.slice();
}

/** Returns the log's details for the fields that nobody has filled in. */
function getRunChanges(run: Run, { fileName, details }: LogImport): RunChanges {
  const { session, driver, venue, comment } = details;
  const texts = Object.entries({ name: session || fileName, driver, venue, comment }) as [RunTextField, string?][];
  const controlPattern = (field: RunTextField): RegExp => (field === 'comment' ? /[^\P{Cc}\n]+/gu : /\p{Cc}+/gu);
  return Object.fromEntries(
    texts.flatMap(([field, text]) =>
      text && !run[field] ? [[field, text.replace(controlPattern(field), ' ').slice(0, RUN_TEXT_LIMITS[field])]] : [],
    ),
  );
}

/** Imports one vehicle of a log. After a failure, importing it again adds the rest. */
export async function importLog(
  client: RelayHistoryClient,
  log: LogImport,
  { signal, onProgress }: { signal?: AbortSignal; onProgress?(fraction: number): void } = {},
): Promise<ImportResult> {
  const { vehicle, signals, description } = log;
  const recordedSpans = findRecordedSpans(signals);
  const logSpan = getBoundingSpan(recordedSpans[0], recordedSpans.at(-1)!);
  const { alignedBy, ...alignment } = await findAlignment(client, log, logSpan, signal);
  const sampleCount = signals.reduce((sum, { values }) => sum + values.length, 0);
  let addedCount = 0;
  for (const batch of splitIntoBatches(signals, logSpan)) {
    const target = { ...alignment, span: shiftSpan(batch.span, alignment.ingestOffsetUs) };
    addedCount += await client.importSamples(vehicle, batch.signals, target, signal);
    onProgress?.(batch.cumulativeCount / sampleCount);
  }
  const lapMarksUs = description?.lapMarksUs?.map((markUs) => markUs + alignment.carOffsetUs);
  await client.confirmImport(
    {
      vehicle,
      names: signals.map(({ name }) => name),
      spans: recordedSpans.map((span) => shiftSpan(span, alignment.ingestOffsetUs)),
      description: { ...description, lapMarksUs },
    },
    alignment.relayId,
  );
  const span = shiftSpan(logSpan, alignment.ingestOffsetUs);
  const runs: Run[] = [];
  for (const run of (await client.fetchRuns({ vehicle, ...span })).runs.toReversed()) {
    const overlapsLog = recordedSpans.some((recorded) =>
      intersectSpans(shiftSpan(recorded, alignment.ingestOffsetUs), run),
    );
    if (overlapsLog) runs.push(await client.updateRun(run.id, getRunChanges(run, log)));
  }
  return { ...span, sampleCount, addedCount, alignedBy, runs };
}

const ALIGNMENT_TEXTS = {
  samples: "The log was aligned with the relay's own samples.",
  start: 'The log was placed at the start time that you gave.',
  date: 'The log was placed at its own date and time.',
};

/** Returns sentences for the user. */
export function describeImport({ addedCount, sampleCount, alignedBy }: ImportResult): string {
  const format = (count: number): string => count.toLocaleString('en');
  const remainder = addedCount < sampleCount ? ' The relay already had the rest.' : '';
  return `Added ${format(addedCount)} of ${format(sampleCount)} samples.${remainder} ${ALIGNMENT_TEXTS[alignedBy]}`;
}
