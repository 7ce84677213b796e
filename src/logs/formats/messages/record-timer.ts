import type { DecodedRecord } from '../../../decoders/record';
import { parseTimeKey } from '../../../decoders/scalars';
import { toTimestampUs } from '../../../decoders/time-unit';
import { quoteText } from '../../diagnostics';
import { AmbiguousInputError } from '../../errors';
import type { ParseOverrides } from '../../types';
import { NumberReader } from '../table/numbers';
import type { TimeParser } from '../table/schema';
import { inferTimeParser, TIME_UNITS } from '../table/time-column';

export interface LineRecord {
  record: DecodedRecord;
  line: number;
}

/** The `timeColumn` that uses each line's number as its time. */
const LINE_NUMBER_CHOICE = 'line';
const MAX_FIELD_CHOICES = 20;

/** Returns the names of the fields whose numbers increase through `records`. */
function findIncreasingFields(records: readonly LineRecord[]): string[] {
  const valuesByName = Map.groupBy(
    records.flatMap(({ record }) => record.names.map((name, index) => ({ name, value: Number(record.values[index]) }))),
    ({ name }) => name,
  );
  return [...valuesByName]
    .filter(([, fields]) => fields.every(({ value }, index) => index === 0 || value >= fields[index - 1]!.value))
    .filter(([, fields]) => fields.at(-1)!.value > fields[0]!.value)
    .map(([name]) => name);
}

/**
 * Converts the times of a file's records to µs. A file has no arrival times to infer a unit from, so it is inferred as
 * for a table's time column, or asked for.
 */
export class RecordTimer {
  /** Each time format in use, in words for the user. */
  readonly descriptions = new Set<string>();
  private parser: TimeParser | undefined;
  private hasTime = false;

  constructor(private readonly overrides: ParseOverrides) {}

  /** Call it for each batch of records before `getTimeUs`. Throws an {@link AmbiguousInputError} if an option is needed. */
  prepareBatch(batch: readonly LineRecord[]): void {
    const { timeColumn } = this.overrides;
    if (timeColumn !== undefined && !parseTimeKey(timeColumn))
      for (const entry of batch) this.applyTimeColumn(entry, timeColumn);
    this.hasTime ||= batch.some(({ record }) => record.time);
    if (!this.hasTime && batch.length > 0) {
      const fields = findIncreasingFields(batch).slice(0, MAX_FIELD_CHOICES);
      throw new AmbiguousInputError(
        'timeColumn',
        `The lines have no field called ${timeColumn === undefined ? 'timestamp, ts or time' : quoteText(timeColumn)}. Which is their time?`,
        [...fields.map((name) => [name, name] as const), [LINE_NUMBER_CHOICE, 'none: use the line number']],
      );
    }
    if (this.parser) return;
    const firstCells = batch.flatMap(({ record: { time }, line }) =>
      time && !time.unit ? { cell: String(time.value), line } : [],
    );
    if (firstCells.length === 0) return;
    const column = {
      index: 0,
      name: timeColumn ?? 'time',
      unit: '',
      numberReader: new NumberReader('point'),
      firstCells,
    };
    this.parser = inferTimeParser(column, [column], this.overrides, false);
    this.descriptions.add(this.parser.description);
  }

  /** Returns undefined if the record has no time, and NaN if its time is out of range. */
  getTimeUs({ record: { time }, line }: LineRecord): number | undefined {
    if (!time) return undefined;
    const { value, unit } = time;
    if (unit) this.descriptions.add(unit === 'iso' ? 'ISO 8601' : TIME_UNITS[unit].label);
    const timeUs = unit ? value : this.parser!.read([String(value)], line);
    // Unlike the live protocol, a log may start at 0.
    return timeUs && (toTimestampUs(timeUs, unit === undefined || unit === 'iso' ? 'us' : unit) ?? Number.NaN);
  }

  private applyTimeColumn({ record, line }: LineRecord, timeColumn: string): void {
    const index = record.names.indexOf(timeColumn);
    const value = record.values[index];
    record.time = timeColumn === LINE_NUMBER_CHOICE ? { value: line } : undefined;
    if (typeof value !== 'number' || !Number.isFinite(value)) return;
    record.time = { value };
    record.names.splice(index, 1);
    record.values.splice(index, 1);
  }
}
