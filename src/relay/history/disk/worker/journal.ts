import { ALL_TIME, type Span, widenToGrid } from '../../../../time/span';
import type { EpochBatch } from '../messages';
import { type BatchColumns, readBatch, selectSamples } from '../sample-batch';
import { decodeJournalBatch, encodeJournalBatch, type StoredBatch } from '../stored/journal-codec';
import type { Connection } from './connection';
import { OpenSegment } from './open-segment';
import { MAX_SEGMENT_US } from './segment';

interface JournalRow extends StoredBatch {
  id: number;
  segmentId: number;
  vehicle: string;
  epoch: number;
}

/** The samples that are durable but not yet compacted. Changes must be made in a transaction. */
export class Journal {
  readonly segments = new Map<number, OpenSegment>();
  #lastSegmentId: number;
  #lastRowId = 0;

  /** Loads what an earlier process left, as closed segments. `onDamage` is called for a row that cannot be decoded. */
  constructor(
    private readonly connection: Connection,
    lastCompactedId: number,
    private readonly maxSegmentSamples: number,
    onDamage: (segment: OpenSegment, error: unknown) => void,
  ) {
    this.#lastSegmentId = lastCompactedId;
    const sql =
      'SELECT id, segment_id AS segmentId, vehicle, epoch, checksum, names, sample_rows AS sampleRows FROM journal ORDER BY id';
    const errorsBySegment = new Map<OpenSegment, unknown>();
    for (const { id, segmentId, vehicle, epoch, ...storedBatch } of connection.getRows<JournalRow>(sql)) {
      const segment = this.segments.get(segmentId) ?? new OpenSegment(segmentId, vehicle, epoch, { ...ALL_TIME });
      this.segments.set(segmentId, segment);
      segment.isClosed = true;
      segment.journalIds.push(id);
      this.#lastSegmentId = Math.max(this.#lastSegmentId, segmentId);
      this.#lastRowId = Math.max(this.#lastRowId, id);
      try {
        const { namesJson, buffer } = decodeJournalBatch(storedBatch, segment.namesJson);
        segment.append(namesJson, readBatch(buffer));
      } catch (error) {
        // The damaged row may have changed the names that the next rows refer to.
        segment.namesJson = '';
        errorsBySegment.set(segment, error);
      }
    }
    for (const [segment, error] of errorsBySegment) onDamage(segment, error);
  }

  allocateSegmentId(): number {
    return ++this.#lastSegmentId;
  }

  /** `columns` are those of `batch`. */
  append(batch: EpochBatch, columns: BatchColumns): void {
    const segment = this.#findOrCreateSegment(batch, columns.fromUs);
    const { toUs: endUs } = segment.bounds;
    if (columns.toUs > endUs) {
      for (const span of [segment.bounds, { fromUs: endUs, toUs: columns.toUs }]) {
        const buffer = selectSamples(columns, span);
        this.append({ ...batch, buffer }, readBatch(buffer));
      }
      return;
    }
    const id = ++this.#lastRowId;
    const { checksum, names, sampleRows } = encodeJournalBatch(batch, segment.namesJson);
    const sql = 'INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?)';
    this.connection.run(sql, id, segment.id, batch.vehicle, batch.epoch, checksum, names, sampleRows);
    this.connection.afterCommit(() => {
      segment.journalIds.push(id);
      segment.append(batch.namesJson, columns);
      // The next segment starts where this one ends, so that no read has to decode both.
      if (segment.sampleCount >= this.maxSegmentSamples) segment.bounds.toUs = segment.toUs;
    });
  }

  /** Closes the segments that expect no more samples, and as many others as bound the memory. */
  closeFinishedSegments(epoch: number, watermarkUs: number): void {
    const unfinished: OpenSegment[] = [];
    for (const segment of this.segments.values()) {
      segment.isClosed ||= segment.epoch !== epoch || segment.bounds.toUs <= watermarkUs;
      if (!segment.isClosed) unfinished.push(segment);
    }
    let sampleCount = 0;
    for (const segment of unfinished.sort((a, b) => a.sampleCount - b.sampleCount)) {
      sampleCount += segment.sampleCount;
      segment.isClosed = sampleCount > 2 * this.maxSegmentSamples;
    }
  }

  delete(segment: OpenSegment): void {
    const sql = 'DELETE FROM journal WHERE id IN (SELECT value FROM json_each(?))';
    this.connection.run(sql, JSON.stringify(segment.journalIds));
    this.connection.afterCommit(() => this.segments.delete(segment.id));
  }

  #findOrCreateSegment({ vehicle, epoch }: EpochBatch, timeUs: number): OpenSegment {
    const bounds: Span = widenToGrid({ fromUs: timeUs, toUs: timeUs + 1 }, MAX_SEGMENT_US);
    for (const segment of this.segments.values()) {
      if (segment.isClosed || segment.vehicle !== vehicle || segment.epoch !== epoch) continue;
      if (segment.bounds.toUs <= timeUs) bounds.fromUs = Math.max(bounds.fromUs, segment.bounds.toUs);
      else if (segment.bounds.fromUs > timeUs) bounds.toUs = Math.min(bounds.toUs, segment.bounds.fromUs);
      else return segment;
    }
    const segment = new OpenSegment(this.allocateSegmentId(), vehicle, epoch, bounds);
    this.segments.set(segment.id, segment);
    return segment;
  }
}
