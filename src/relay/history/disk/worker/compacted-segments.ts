import type { Span } from '../../../../time/span';
import {
  readStoredSummary,
  SegmentDecoder,
  type SegmentEncoder,
  type StoredChunk,
  SUMMARY_BUCKET_US,
  summarizeSamples,
} from '../stored/chunk-codec';
import { COLUMN_ID_STRIDE } from '../stored/schema';
import type { Connection } from './connection';
import { MAX_SEGMENT_US, type NameFilter, type Segment, type SegmentReader } from './segment';

const SELECT_SEGMENTS = 'SELECT id, vehicle, epoch, from_us AS fromUs, to_us AS toUs FROM segments';
const COUNT_FIELDS = 'name, sample_count AS sampleCount';
const COLUMN_FIELDS = `${COUNT_FIELDS}, car_column AS carColumn, ingest_column AS ingestColumn,
  is_ingest_relative AS isIngestRelative, created_column AS createdColumn, value_column AS valueColumn`;
const ALL_FIELDS = `${COLUMN_FIELDS}, summary`;

/** The compacted segments in the database. Changes must be made in a transaction. */
export class CompactedSegments {
  constructor(private readonly connection: Connection) {}

  getMaxId(): number {
    return this.connection.getRow<{ id: number | null }>('SELECT max(id) AS id FROM segments')!.id ?? 0;
  }

  getSegment(id: number): Segment | undefined {
    return this.connection.getRow(`${SELECT_SEGMENTS} WHERE id = ?`, id);
  }

  findOverlapping(vehicle: string, { fromUs, toUs }: Span): Segment[] {
    const sql = `${SELECT_SEGMENTS} WHERE vehicle = ? AND from_us > ? AND from_us < ? AND to_us > ? ORDER BY from_us`;
    return this.connection.getRows(sql, vehicle, fromUs - MAX_SEGMENT_US, toUs, fromUs);
  }

  /** Returns the start of the segment that follows the first `skippedCount` that start after `afterUs`, or infinity. */
  findLaterStartUs(vehicle: string, afterUs: number, skippedCount: number): number {
    const sql = `${SELECT_SEGMENTS} WHERE vehicle = ? AND from_us > ? ORDER BY from_us LIMIT 1 OFFSET ?`;
    return this.connection.getRow<Segment>(sql, vehicle, afterUs, skippedCount)?.fromUs ?? Number.POSITIVE_INFINITY;
  }

  /** Returns the end of the last segment that starts before `beforeUs`, or 0. */
  findPreviousEndUs(vehicle: string, beforeUs: number): number {
    const sql = `${SELECT_SEGMENTS} WHERE vehicle = ? AND from_us < ? ORDER BY from_us DESC LIMIT 1`;
    return this.connection.getRow<Segment>(sql, vehicle, beforeUs)?.toUs ?? 0;
  }

  /** Returns the oldest segment that starts at `fromUs` or later and overlaps no protected range. */
  findOldestUnprotected(fromUs: number): Segment | undefined {
    return this.connection.getRow(
      `${SELECT_SEGMENTS} WHERE from_us >= ? AND NOT EXISTS (
         SELECT 1 FROM records WHERE protected_vehicle = vehicle AND protected_from_us < to_us AND protected_to_us > from_us
       ) ORDER BY from_us LIMIT 1`,
      fromUs,
    );
  }

  insert({ id, vehicle, epoch, fromUs, toUs }: Segment, { chunks, columns }: SegmentEncoder): void {
    const { connection } = this;
    connection.run('INSERT INTO segments VALUES (?, ?, ?, ?, ?)', id, vehicle, epoch, fromUs, toUs);
    for (const [index, data] of columns.entries())
      connection.run('INSERT INTO columns VALUES (?, ?)', id * COLUMN_ID_STRIDE + index, data);
    // Rows that are inserted in the order of their key fill their pages.
    for (const chunk of chunks.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      connection.run(
        'INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
        id,
        chunk.name,
        chunk.sampleCount,
        chunk.carColumn,
        chunk.ingestColumn,
        chunk.isIngestRelative,
        chunk.createdColumn,
        chunk.valueColumn,
        chunk.summary,
      );
    }
  }

  delete(id: number): void {
    const { connection } = this;
    connection.run('DELETE FROM segments WHERE id = ?', id);
    connection.run('DELETE FROM chunks WHERE segment_id = ?', id);
    connection.run('DELETE FROM columns WHERE id >= ? AND id < ?', id * COLUMN_ID_STRIDE, (id + 1) * COLUMN_ID_STRIDE);
  }

  createReader({ id, fromUs }: Segment): SegmentReader {
    const decoder = new SegmentDecoder((index) => {
      const sql = 'SELECT data FROM columns WHERE id = ?';
      const row = this.connection.getRow<{ data: Uint8Array }>(sql, id * COLUMN_ID_STRIDE + index);
      if (!row) throw new Error(`segment ${id} has no column ${index}`);
      return row.data;
    });
    return {
      countSamples: (filter) => this.#selectChunks(COUNT_FIELDS, id, filter),
      readSignals: (filter) => this.#selectChunks(COLUMN_FIELDS, id, filter).map((chunk) => decoder.decodeChunk(chunk)),
      summarize: (filter, bucketUs, getSink) => {
        for (const chunk of this.#selectChunks(ALL_FIELDS, id, filter)) {
          const sink = getSink(chunk.name);
          if (bucketUs % SUMMARY_BUCKET_US === 0 && readStoredSummary(chunk, fromUs, sink)) continue;
          const { ingestUs, values } = decoder.decodeChunk(chunk);
          summarizeSamples(ingestUs, values, bucketUs, sink);
        }
      },
    };
  }

  /** The rows have only `fields`. */
  #selectChunks(fields: string, segmentId: number, { matches, namesJson }: NameFilter): StoredChunk[] {
    const sql = `SELECT ${fields} FROM chunks WHERE segment_id = ?`;
    return namesJson === undefined
      ? this.connection.getRows<StoredChunk>(sql, segmentId).filter(({ name }) => matches(name))
      : this.connection.getRows(`${sql} AND name IN (SELECT value FROM json_each(?))`, segmentId, namesJson);
  }
}
