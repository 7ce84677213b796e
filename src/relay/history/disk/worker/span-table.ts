import { IntervalSet } from '../../../../time/interval-set';
import { getBoundingSpan, type Span } from '../../../../time/span';
import { MIN_SILENCE_US } from '../../history-archive';
import type { SpanChange } from '../messages';
import type { SpanKind } from '../stored/schema';
import type { Connection } from './connection';

const SELECT_SPANS = 'SELECT from_us AS fromUs, to_us AS toUs FROM spans WHERE kind = ? AND vehicle = ?';

/** The interval sets in the database. Changes must be made in a transaction. */
export class SpanTable {
  /** The range from each vehicle's first sample to its last. */
  readonly vehicleRanges = new Map<string, Span>();

  /** `onChange` receives every stored span that is not `active`, and then each committed change to them. */
  constructor(
    private readonly connection: Connection,
    private readonly onChange: (change: SpanChange) => void,
  ) {
    const rows = connection.getRows<Omit<SpanChange, 'isAdded'>>(
      `SELECT kind, vehicle, from_us AS fromUs, to_us AS toUs FROM spans WHERE kind > 'active'`,
    );
    for (const row of rows) onChange({ ...row, isAdded: true });
    const vehicles = connection.getRows<{ vehicle: string }>(
      `SELECT DISTINCT vehicle FROM spans WHERE kind = 'active'`,
    );
    for (const { vehicle } of vehicles) this.#updateVehicleRange(vehicle);
  }

  /** Returns the spans that overlap the given one, without clipping them. */
  findOverlapping(kind: SpanKind, vehicle: string, { fromUs, toUs }: Span): Span[] {
    // The bound on `to_us` ends the index scan at the first span that ends after the range.
    return this.connection
      .getRows<Span>(
        `SELECT from_us AS fromUs, to_us AS toUs FROM spans
         WHERE kind = ?1 AND vehicle = ?2 AND to_us > ?3 AND from_us < ?4 AND to_us <= coalesce(
           (SELECT min(to_us) FROM spans WHERE kind = ?1 AND vehicle = ?2 AND to_us >= ?4), ?4)
         ORDER BY to_us`,
        kind,
        vehicle,
        fromUs,
        toUs,
      )
      .map((row) => ({ ...row }));
  }

  add(kind: SpanKind, vehicle: string, { fromUs, toUs }: Span): void {
    const change = { kind, vehicle, fromUs, toUs, isAdded: true };
    if (fromUs < toUs && this.#extendLastSpan(change, 0)) this.#reportAfterCommit(change);
    else this.#apply(change);
  }

  delete(kind: SpanKind, vehicle: string, span: Span): void {
    this.#apply({ kind, vehicle, fromUs: span.fromUs, toUs: span.toUs, isAdded: false });
  }

  /** Adds the active spans of the ingest times at every `stride` numbers of `timesUs`, which need not be sorted. */
  addActivity(vehicle: string, timesUs: Float64Array, stride = 1): void {
    let fromUs = timesUs[0]!;
    let lastUs = fromUs;
    for (let offset = stride; offset < timesUs.length; offset += stride) {
      const timeUs = timesUs[offset]!;
      if (timeUs > lastUs + MIN_SILENCE_US || timeUs < fromUs - MIN_SILENCE_US) {
        this.#addActiveSpan(vehicle, fromUs, lastUs + 1);
        fromUs = timeUs;
        lastUs = timeUs;
      } else if (timeUs > lastUs) lastUs = timeUs;
      else if (timeUs < fromUs) fromUs = timeUs;
    }
    this.#addActiveSpan(vehicle, fromUs, lastUs + 1);
  }

  markRemoved(vehicle: string, span: Span): void {
    this.add('removed', vehicle, span);
    for (const kind of ['active', 'uncertain'] as const) this.delete(kind, vehicle, span);
  }

  #addActiveSpan(vehicle: string, fromUs: number, toUs: number): void {
    if (this.#extendLastSpan({ kind: 'active', vehicle, fromUs, toUs }, MIN_SILENCE_US - 1)) {
      this.connection.afterCommit(() =>
        this.vehicleRanges.set(vehicle, getBoundingSpan(this.vehicleRanges.get(vehicle), { fromUs, toUs })),
      );
      return;
    }
    const nearbySpan = { fromUs: fromUs - MIN_SILENCE_US, toUs: toUs + MIN_SILENCE_US };
    const neighbours = this.findOverlapping('active', vehicle, nearbySpan);
    this.add('active', vehicle, {
      fromUs: Math.min(fromUs, neighbours[0]?.toUs ?? fromUs),
      toUs: Math.max(toUs, neighbours.at(-1)?.fromUs ?? toUs),
    });
  }

  #apply(change: SpanChange & { kind: SpanKind }): void {
    const { connection } = this;
    const { kind, vehicle, fromUs, toUs } = change;
    if (!(fromUs < toUs)) return;
    const touchingSpans = this.findOverlapping(kind, vehicle, { fromUs: fromUs - 1, toUs: toUs + 1 });
    const spans = new IntervalSet(touchingSpans);
    if (change.isAdded) spans.add(change);
    else spans.delete(change);
    for (const span of touchingSpans)
      connection.run('DELETE FROM spans WHERE kind = ? AND vehicle = ? AND to_us = ?', kind, vehicle, span.toUs);
    for (const span of spans.spans)
      connection.run('INSERT INTO spans VALUES (?, ?, ?, ?)', kind, vehicle, span.toUs, span.fromUs);
    this.#reportAfterCommit(change);
  }

  /** The usual case of a live write, in one statement. Returns false unless the span continues the set's last one. */
  #extendLastSpan({ kind, vehicle, fromUs, toUs }: Omit<SpanChange, 'isAdded'>, maxGapUs: number): boolean {
    const sql = `UPDATE spans SET to_us = max(to_us, ?4)
      WHERE kind = ?1 AND vehicle = ?2 AND to_us = (SELECT max(to_us) FROM spans WHERE kind = ?1 AND vehicle = ?2)
      AND from_us <= ?3 AND to_us + ?5 >= ?3`;
    return this.connection.run(sql, kind, vehicle, fromUs, toUs, maxGapUs) > 0;
  }

  #reportAfterCommit(change: SpanChange): void {
    this.connection.afterCommit(() =>
      change.kind === 'active' ? this.#updateVehicleRange(change.vehicle) : this.onChange(change),
    );
  }

  #updateVehicleRange(vehicle: string): void {
    const first = this.connection.getRow<Span>(`${SELECT_SPANS} ORDER BY to_us LIMIT 1`, 'active', vehicle);
    const last = this.connection.getRow<Span>(`${SELECT_SPANS} ORDER BY to_us DESC LIMIT 1`, 'active', vehicle);
    if (first && last) this.vehicleRanges.set(vehicle, { fromUs: first.fromUs, toUs: last.toUs });
    else this.vehicleRanges.delete(vehicle);
  }
}
