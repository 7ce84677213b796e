import type { Span } from '../time/span';
import { SECOND_US } from '../time/units';
import { MAX_DRIFT_RATE } from './ingest-clock';

/** Delays that differ by at most this, plus drift, belong to one clock that has not stepped. */
export const DELAY_TOLERANCE_US = SECOND_US;
/** The wide window tolerates late uploads, and the narrow one a clock step just outside the span. */
const WINDOWS_US = [10 * SECOND_US, SECOND_US];
/** An earlier timestamp, in September 2001, is an uptime. Those repeat in every boot, so they do not identify a sample. */
const MIN_WALL_CLOCK_US = 1e15;

export interface SampleTimes {
  carUs: readonly number[];
  ingestUs: readonly number[];
}

/** A signal's ingest time minus its car time, or why no single delay applies. */
export type SignalDelay = number | 'uptime-clock' | 'clock-step';

interface EdgeDelays {
  /** The ingest time of the sample nearest to the edge. */
  ingestUs: number;
  /** For each of `WINDOWS_US`, the least delay, except that of a stray timestamp. */
  delaysUs: number[];
}

/** Measures the samples nearest to `edgeUs` that are in `direction` from it. */
function measureEdge(blocks: readonly SampleTimes[], edgeUs: number, direction: -1 | 1): EdgeDelays | undefined {
  let nearestUs = Number.POSITIVE_INFINITY;
  for (const { ingestUs } of blocks) {
    for (const sampleUs of ingestUs) {
      const distanceUs = direction * (sampleUs - edgeUs);
      if (distanceUs >= 0 && distanceUs < nearestUs) nearestUs = distanceUs;
    }
  }
  if (nearestUs === Number.POSITIVE_INFINITY) return undefined;
  const nearestIngestUs = edgeUs + direction * nearestUs;
  const delaysUs = WINDOWS_US.map((windowUs) => {
    const windowDelaysUs: number[] = [];
    for (const { carUs, ingestUs } of blocks) {
      for (let index = 0; index < ingestUs.length; index++) {
        const distanceUs = direction * (ingestUs[index]! - nearestIngestUs);
        if (distanceUs >= 0 && distanceUs <= windowUs) windowDelaysUs.push(ingestUs[index]! - carUs[index]!);
      }
    }
    const [leastUs, nextUs = leastUs!] = Float64Array.from(windowDelaysUs).sort();
    return nextUs - leastUs! > windowUs ? nextUs : leastUs!;
  });
  return { ingestUs: nearestIngestUs, delaysUs };
}

/**
 * Estimates one signal's delay throughout `span` from the received samples on each side of it. Returns undefined if
 * there are no samples.
 */
export function estimateSignalDelay(blocks: readonly SampleTimes[], span: Span): SignalDelay | undefined {
  const before = measureEdge(blocks, Math.floor(span.fromUs), -1);
  const after = measureEdge(blocks, Math.ceil(span.toUs), 1) ?? (before ? undefined : measureEdge(blocks, 0, 1));
  const edges = [before, after].filter((edge) => edge !== undefined);
  if (edges.some(({ ingestUs, delaysUs }) => ingestUs - delaysUs[0]! < MIN_WALL_CLOCK_US)) return 'uptime-clock';
  if (!before || !after) return edges[0]?.delaysUs[0];
  const toleranceUs = DELAY_TOLERANCE_US + MAX_DRIFT_RATE * (after.ingestUs - before.ingestUs);
  for (const beforeUs of before.delaysUs) {
    const afterUs = after.delaysUs.find((delayUs) => Math.abs(delayUs - beforeUs) <= toleranceUs);
    if (afterUs !== undefined) return Math.round((beforeUs + afterUs) / 2);
  }
  return 'clock-step';
}
