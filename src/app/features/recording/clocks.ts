import type { ClockSegment, ClockState } from '../../../series/car-clock';
import { MIN_STABLE_DURATION_US } from '../../../series/min-delay-estimator';
import { MATCH_TOLERANCE_US, STEP_THRESHOLD_US } from '../../../series/segment-table';
import type { Packet } from '../../sources/shared/packet-builder';

const getDistanceUs = (a: ClockSegment, b: ClockSegment) =>
  Math.max(0, a.firstIngestUs - b.lastIngestUs, b.firstIngestUs - a.lastIngestUs);

/**
 * Whether `recorded` was written from `local`. `delayUs` cannot tell, because it changes a lot if it was first estimated
 * from delayed samples.
 */
function hasSameIdentity(recorded: ClockSegment, local: ClockSegment): boolean {
  return (
    recorded.shiftUs === local.shiftUs &&
    (Math.abs(recorded.firstIngestUs - local.firstIngestUs) <= STEP_THRESHOLD_US ||
      Math.abs(recorded.delayUs - local.delayUs) <= MATCH_TOLERANCE_US)
  );
}

/** Whether two tabs' segments may be the same. Those of a boot loop are short, and their delays are close together. */
function hasSameDelay(recorded: ClockSegment, local: ClockSegment): boolean {
  const isShort = recorded.lastIngestUs - recorded.firstIngestUs < MIN_STABLE_DURATION_US;
  return Math.abs(recorded.delayUs - local.delayUs) <= (isShort ? MATCH_TOLERANCE_US : STEP_THRESHOLD_US);
}

/** Returns the recorded segment for each local segment that has one. No two local segments get the same. */
function matchSegments(recorded: ClockSegment[], local: ClockSegment[]): Map<ClockSegment, ClockSegment> {
  const unmatchedById = new Map(recorded.map((segment) => [segment.id, segment]));
  const matches = new Map<ClockSegment, ClockSegment>();
  const addMatch = (localSegment: ClockSegment, recordedSegment: ClockSegment) => {
    if (!matches.has(localSegment) && unmatchedById.delete(recordedSegment.id))
      matches.set(localSegment, recordedSegment);
  };
  for (const segment of local) {
    const candidate = unmatchedById.get(segment.id);
    if (candidate && hasSameIdentity(candidate, segment)) addMatch(segment, candidate);
  }
  const candidates = [...unmatchedById.values()];
  const pairs = local
    .filter((segment) => !matches.has(segment))
    .flatMap((segment) =>
      candidates
        .filter((candidate) => hasSameDelay(candidate, segment))
        .map((candidate) => ({
          segment,
          candidate,
          cost: Math.abs(candidate.delayUs - segment.delayUs) + getDistanceUs(candidate, segment),
        })),
    );
  for (const { segment, candidate } of pairs.sort((a, b) => a.cost - b.cost)) addMatch(segment, candidate);
  return matches;
}

/**
 * Converts `packet` to the recording's vehicle time, and returns it with the recording's updated clock. Each tab
 * assigns its own segment ids and shifts, and a sample must have the same time whichever tab received it.
 */
export function toRecordingTime(packet: Packet, recorded: ClockState | undefined): Packet {
  if (!recorded) return packet;
  const segments = recorded.segments.map((segment) => ({ ...segment }));
  const localSegments = packet.clock.segments.toSorted((a, b) => a.lastIngestUs - b.lastIngestUs);
  const matches = matchSegments(segments, localSegments);
  const newestMatch = localSegments.findLast((local) => matches.has(local));
  /** The recording's vehicle time minus the tab's. */
  const axisDeltaUs = newestMatch
    ? matches.get(newestMatch)!.shiftUs - newestMatch.shiftUs
    : Math.round(packet.clock.offsetUs - recorded.offsetUs);
  const usedIds = new Set(segments.map(({ id }) => id));
  const remappings = new Map<number, { id: number; deltaUs: number }>();
  for (const local of localSegments) {
    let segment = matches.get(local);
    if (!segment) {
      const id = usedIds.has(local.id) ? Math.max(...usedIds) + 1 : local.id;
      usedIds.add(id);
      segment = { ...local, id, shiftUs: local.shiftUs + axisDeltaUs };
      segments.push(segment);
    }
    segment.delayUs = local.delayUs;
    segment.firstIngestUs = Math.min(segment.firstIngestUs, local.firstIngestUs);
    segment.lastIngestUs = Math.max(segment.lastIngestUs, local.lastIngestUs);
    const deltaUs = segment.shiftUs - local.shiftUs;
    if (deltaUs !== 0 || segment.id !== local.id) remappings.set(local.id, { id: segment.id, deltaUs });
  }
  const clock = { offsetUs: packet.clock.offsetUs - axisDeltaUs, segments: segments.sort((a, b) => a.id - b.id) };
  if (remappings.size === 0) return { ...packet, clock };
  const { timeUs, values, segmentIds } = packet.columns;
  const columns = {
    timeUs: timeUs.map((atUs, index) => atUs + (remappings.get(segmentIds[index]!)?.deltaUs ?? 0)),
    values,
    segmentIds: segmentIds.map((id) => remappings.get(id)?.id ?? id),
  };
  return { ...packet, clock, columns };
}
