import type { SignalDescription, VehicleDescription } from '../../../../protocol/catalogue';
import { subtractSpans } from '../../../../time/interval-set';
import type { Span } from '../../../../time/span';
import type { ImportedSignals, SpanChange } from '../messages';
import type { Connection } from './connection';

export interface StoredImport extends ImportedSignals {
  /** Sorted, and not empty. */
  spans: Span[];
  description: VehicleDescription | undefined;
}

/** What each imported log covers. Changes must be made in a transaction. */
export class ImportTable {
  /** `onChange` receives the spans of every stored import, and then those of each new one. */
  constructor(
    private readonly connection: Connection,
    private readonly onChange: (change: SpanChange) => void,
  ) {
    for (const { vehicle, json } of connection.getRows<{ vehicle: string; json: string }>('SELECT * FROM imports'))
      this.#report(vehicle, JSON.parse(json));
  }

  add(vehicle: string, stored: StoredImport): void {
    this.connection.run('DELETE FROM imports WHERE vehicle = ? AND json = ?', vehicle, JSON.stringify(stored));
    this.#insert(vehicle, stored);
    this.connection.afterCommit(() => this.#report(vehicle, stored));
  }

  removeSpan(vehicle: string, removedSpan: Span): void {
    for (const { id, stored } of this.#findOverlapping(vehicle, removedSpan)) {
      this.connection.run('DELETE FROM imports WHERE id = ?', id);
      const spans = stored.spans.flatMap((span) => subtractSpans(span, [removedSpan]));
      if (spans.length > 0) this.#insert(vehicle, { ...stored, spans });
    }
  }

  /** Adds the units, state names and laps of the logs in `span` to the vehicle's own description, which outranks them. */
  extendDescription(vehicle: string, span: Span, own: VehicleDescription | undefined): VehicleDescription | undefined {
    const imported = this.#findOverlapping(vehicle, span).flatMap(({ stored }) => stored.description ?? []);
    if (imported.length === 0) return own;
    const signalsByName = new Map<string, SignalDescription>();
    for (const signal of [...imported, own].flatMap((description) => description?.signals ?? []))
      signalsByName.set(signal.name, { ...signalsByName.get(signal.name), ...signal });
    const description = { ...own, signals: [...signalsByName.values()] };
    const marks = imported.flatMap(({ lapMarksUs = [], lapMarkDetails }) =>
      lapMarksUs.map((markUs, index) => [markUs, lapMarkDetails?.[index] ?? {}] as const),
    );
    if (marks.length === 0 || own?.lapMarksUs?.length) return description;
    const sortedMarks = [...new Map(marks)].sort((first, second) => first[0] - second[0]);
    return {
      ...description,
      lapMarksUs: sortedMarks.map(([markUs]) => markUs),
      lapMarkDetails: sortedMarks.map(([, details]) => details),
    };
  }

  #findOverlapping(vehicle: string, { fromUs, toUs }: Span): { id: number; stored: StoredImport }[] {
    const sql = 'SELECT id, json FROM imports WHERE vehicle = ? AND from_us < ? AND to_us > ? ORDER BY from_us';
    return this.connection
      .getRows<{ id: number; json: string }>(sql, vehicle, toUs, fromUs)
      .map(({ id, json }) => ({ id, stored: JSON.parse(json) }));
  }

  #insert(vehicle: string, stored: StoredImport): void {
    const sql = 'INSERT INTO imports (vehicle, from_us, to_us, json) VALUES (?, ?, ?, ?)';
    this.connection.run(sql, vehicle, stored.spans[0]!.fromUs, stored.spans.at(-1)!.toUs, JSON.stringify(stored));
  }

  #report(vehicle: string, { spans, names, absentNames }: StoredImport): void {
    const signals = { names, absentNames };
    for (const span of spans) this.onChange({ ...span, kind: 'imported', vehicle, isAdded: true, signals });
  }
}
