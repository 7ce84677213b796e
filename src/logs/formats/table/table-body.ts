import { createUnterminatedLineDiagnostic, quoteText } from '../../diagnostics';
import { LogError } from '../../errors';
import { setLapMarks } from '../../laps';
import type { LogBuilder } from '../../log-builder';
import { RestartShifter } from '../../restart-shifter';
import { DEFAULT_VEHICLE, type ParseDiagnostic, type ParsedLog, type ReadOptions } from '../../types';
import type { ParsedRow } from './ascii-row-parser';
import { getCellKind } from './header';
import { extendSchema, type RowMapper } from './later-header';
import { ParseReport } from './parse-report';
import { resolveRepeatedTimes } from './repeated-times';
import { isBlank, isComment, type TableRow } from './rows';
import type { LongShape, TableColumn, TableSchema, WideShape } from './schema';
import { getWordValue } from './state-words';
import { type NamedSignal, VehicleRows } from './vehicle-rows';

const MAX_LAP_DIAGNOSTICS = 12;
/** A spreadsheet's summary row also has a number in the time column. */
const SUMMARY_LABEL = /^\s*(?:total|sum|average|mean|min|max):?\s*$/i;

function recordUnit(signal: { unit?: string | undefined }, unit: string | undefined, line: number): void {
  if (!unit) return;
  signal.unit ||= unit;
  if (unit === signal.unit) return;
  throw new LogError(
    `On line ${line}, a signal's unit changes from ${quoteText(signal.unit)} to ${quoteText(unit)}. Use a different signal name for each unit.`,
  );
}

/** Like `NumberReader.read`. In a column of numbers, it also reads a word such as `Off`, or `N` for a gear. */
function readValue(column: TableColumn, cell: string, line: number): boolean {
  const { numberReader } = column;
  if (numberReader.read(cell, line)) return true;
  const value = cell !== '' && column.hasNumbers ? getWordValue(column.name, cell.trim()) : undefined;
  numberReader.value = value ?? Number.NaN;
  return value !== undefined;
}

/** Converts a table's rows to samples, and reports every row and cell that gives none. */
export class TableBodyReader {
  private readonly vehicles = new Map<string, VehicleRows>();
  private lastVehicle: { cell: string; rows: VehicleRows } | undefined;
  /** In a long table, the last row that named a signal. */
  private lastSignal: NamedSignal | undefined;
  private lastSignalLine = 0;
  private readonly lastNamedColumn: number;
  private readonly mayHaveSummaryRows: boolean;
  private readonly report = new ParseReport();
  /** The decimals of a row that was not parsed by the fast path: all NaN. */
  private noDecimals: Float64Array;
  private readonly scratch = new Float64Array(1);
  /** The current row's time, in an array so that storing it does not allocate. */
  private readonly rowUs = new Float64Array(1);
  private readonly endDiagnostics: ParseDiagnostic[] = [];
  private isTruncated = false;
  /** The latest header, and the mapper for its rows if it is not the first. */
  private headings: readonly string[];
  private mapRow: RowMapper | undefined;

  constructor(
    private readonly schema: TableSchema,
    private readonly builder: LogBuilder,
    private readonly options: ReadOptions,
  ) {
    this.headings = [...schema.header];
    this.lastNamedColumn = schema.header.findLastIndex((cell) => cell.trim() !== '');
    this.mayHaveSummaryRows = schema.time.index > 0 && schema.columns[0]!.hasNumbers === true;
    this.noDecimals = new Float64Array(schema.header.length).fill(Number.NaN);
  }

  addRow(rowCells: string[], line: number, parsedRow?: ParsedRow): void {
    const { header, firstDataLine, timeParser, shape } = this.schema;
    if (line < firstDataLine) return;
    if (this.report.otherTableLine) {
      this.report.otherTableRowCount += Number(rowCells.length > 1);
      return;
    }
    const { mapRow } = this;
    const cells = mapRow ? mapRow(parsedRow?.getTextCells() ?? rowCells) : rowCells;
    let carUs = timeParser.read(cells, line);
    if (this.mayHaveSummaryRows && SUMMARY_LABEL.test(cells[0]!)) {
      this.report.summaryRows.add(line, cells[0]);
      return;
    }
    if (!Number.isSafeInteger(carUs)) {
      this.addRowWithoutTime(parsedRow?.getTextCells() ?? rowCells, line);
      return;
    }
    this.report.timedRowCount++;
    if (cells.length !== header.length && !this.acceptUnevenRow(cells, line)) return;
    const vehicle = this.getVehicleRows(cells);
    const decimals = parsedRow && !mapRow ? parsedRow.values : this.noDecimals;
    if (shape.kind === 'wide') {
      carUs = vehicle.restartShifter.toContinuousUs(carUs, line);
      vehicle.rowTimes.push(carUs, 0);
      this.rowUs[0] = carUs;
      this.addWideRow(shape, vehicle, cells, decimals, line);
    } else this.addLongRow(shape, vehicle, carUs, cells, decimals, line);
  }

  /**
   * Adds rows of a long table that differ from the last one only in their numbers: `times` in the parser's `unitUs`, and
   * `values`. Returns how many it added. The next one must go to `addRow`.
   */
  continueSignal(times: Float64Array, values: Float64Array, firstLine: number): number {
    if (this.lastSignalLine !== firstLine - 1 || this.schema.lap) return 0;
    const { list, restartShifter } = this.lastSignal!;
    const unitUs = this.schema.timeParser.unitUs!;
    let count = 0;
    for (; count < times.length; count++) {
      const rowUs = Math.round(times[count]! * unitUs) + 0;
      if (!Number.isSafeInteger(rowUs)) break;
      list.push(restartShifter.toContinuousUs(rowUs, firstLine + count), values[count]!);
    }
    this.report.timedRowCount += count;
    return count;
  }

  /**
   * Adds the last row when it has no line ending. If the row is truncated, its last cell may be incomplete and is
   * dropped.
   */
  addUnterminatedRow({ cells, line, inQuotes }: TableRow & { inQuotes: boolean }): void {
    if (this.report.otherTableLine || isComment(cells)) {
      this.addRow(cells, line);
      return;
    }
    const header = this.headings;
    this.isTruncated = inQuotes || cells.length < header.length;
    const completeCells = this.isTruncated ? cells.slice(0, -1) : cells;
    this.addRow(
      Array.from(
        { length: Math.max(header.length, completeCells.length) },
        (_, position) => completeCells[position] ?? '',
      ),
      line,
    );
    this.endDiagnostics.push(
      this.isTruncated
        ? { kind: 'left out', text: `The rest of line ${line}: the file ends in the middle of it.` }
        : createUnterminatedLineDiagnostic(line),
    );
  }

  finish(): ParsedLog {
    const { schema, report, options } = this;
    const allRows = [...this.vehicles.values()];
    report.assertFewRowsSkipped(schema, options);
    for (const rows of allRows) {
      for (const [name, { column, words }] of rows.words) {
        if (rows.convertWordsToHex(name, options)) {
          report.hexNames.add(name);
          continue;
        }
        if (rows.convertWordsToSigns(name)) {
          report.hemisphereColumns.add(column);
          continue;
        }
        const states = rows.convertWordsToStates(name);
        if (states) report.addStates(name, states);
        report.addUnreadableCells(column, states ? words.skippedCells : words.allCells);
      }
      this.endDiagnostics.push(...resolveRepeatedTimes(rows, schema.time, options));
      if (schema.timeParser.correctionUs) rows.shiftTimes(schema.timeParser.correctionUs);
    }
    const reported = report.getDiagnostics(schema, (column) => allRows.some((rows) => rows.hasColumn(column)));
    const { vehicles, diagnostics } = this.builder.build([...reported, ...this.endDiagnostics]);
    const beacons = { source: 'the beacon markers', marksUs: schema.beaconsUs };
    const lapDiagnostics = vehicles.flatMap((vehicle) => {
      const extraCounter = schema.lap && {
        name: schema.lap.name,
        ...this.vehicles.get(vehicle.id)!.lapCounter.finalize(),
      };
      return setLapMarks(vehicle, { beacons, extraCounter });
    });
    diagnostics.splice(1, 0, ...lapDiagnostics.slice(0, MAX_LAP_DIAGNOSTICS));
    return { format: 'table', vehicles, diagnostics, details: schema.details, isTruncated: this.isTruncated };
  }

  /** Runs for every cell of a log, so it passes no number as an argument, which would allocate. */
  private addWideRow(
    { signals }: WideShape,
    vehicle: VehicleRows,
    cells: string[],
    decimals: Float64Array,
    line: number,
  ) {
    const { scratch } = this;
    for (let position = 0; position < signals.length; position++) {
      const column = signals[position]!;
      const { index } = column;
      if (index >= cells.length) break;
      if (!Number.isNaN(decimals[index])) vehicle.getColumnList(column).pushInRow(decimals, index);
      else if (readValue(column, cells[index]!, line)) {
        scratch[0] = column.numberReader.value;
        vehicle.getColumnList(column).pushInRow(scratch, 0);
        if (column.numberReader.hexLikeLine === line)
          vehicle
            .getHexCells(column.name)
            .addAlternative(this.rowUs[0]!, cells[index]!, vehicle.countNumbers(column) - 1);
      } else if (cells[index] !== '')
        vehicle.addWord(column.name, column, this.rowUs[0]!, cells[index]!, line, vehicle.countNumbers(column));
    }
  }

  private addLongRow(
    shape: LongShape,
    vehicle: VehicleRows,
    rowUs: number,
    cells: string[],
    decimals: Float64Array,
    line: number,
  ) {
    const signal = vehicle.getNamedSignal(cells[shape.name.index] ?? '');
    if (!signal) return this.report.rowsWithoutName.add(line);
    this.lastSignal = signal;
    this.lastSignalLine = line;
    const { list } = signal;
    const { lap } = this.schema;
    const carUs = signal.restartShifter.toContinuousUs(rowUs, line);
    if (lap?.numberReader.read(cells[lap.index] ?? '', line)) vehicle.lapCounter.push(carUs, lap.numberReader.value);
    const { index, numberReader } = shape.value;
    const cell = cells[index] ?? '';
    if (index < cells.length && !Number.isNaN(decimals[index])) list.push(carUs, decimals[index]!);
    else if (numberReader.read(cell, line)) list.push(carUs, numberReader.value);
    else if (cell.trim() === '') this.report.rowsWithoutValue.add(line);
    else vehicle.addWord(signal.name, shape.value, carUs, cell, line, list.length);
    if (numberReader.hexLikeLine === line)
      vehicle.getHexCells(signal.name).addAlternative(carUs, cell, list.length - 1);
    if (shape.unit) recordUnit(list, cells[shape.unit.index]?.trim(), line);
    recordUnit(list, numberReader.format.findUnit(cell), line);
  }

  private getVehicleRows(cells: readonly string[]): VehicleRows {
    const { vehicle, parseName } = this.schema;
    const cell = vehicle ? (cells[vehicle.index] ?? '') : '';
    if (this.lastVehicle?.cell === cell) return this.lastVehicle.rows;
    const id = parseName(cell) || (this.options.defaultVehicle ?? DEFAULT_VEHICLE);
    if (!this.vehicles.has(id)) {
      this.builder.countSignal();
      this.vehicles.set(
        id,
        new VehicleRows(id, this.schema, this.builder, new RestartShifter(this.options, this.report.restarts)),
      );
    }
    this.lastVehicle = { cell, rows: this.vehicles.get(id)! };
    return this.lastVehicle.rows;
  }

  /**
   * Returns whether to use a row whose cell count differs from the header's. With extra cells, any value may be in the
   * wrong column. Missing cells are accepted, because loggers omit trailing empty ones.
   */
  private acceptUnevenRow(cells: readonly string[], line: number): boolean {
    const { header } = this.schema;
    if (cells.length <= this.lastNamedColumn) this.report.shortRows.add(line);
    if (isBlank(cells.slice(header.length))) return true;
    this.report.longRows.add(line);
    return false;
  }

  private addRowWithoutTime(cells: readonly string[], line: number): void {
    const { header, time } = this.schema;
    if (isBlank(cells)) return;
    const words = cells.map((cell) => cell.trim());
    const isSameHeader =
      this.headings.every((cell, position) => cell.trim() === words[position]) &&
      isBlank(words.slice(this.headings.length));
    if (isComment(cells)) this.report.comments.add(line);
    else if (
      !isSameHeader &&
      words.includes(header[time.index]!.trim()) &&
      !words.some((word) => getCellKind(word) === 'value')
    ) {
      this.headings = [...cells];
      this.mapRow = extendSchema(this.schema, cells);
      this.noDecimals = new Float64Array(header.length).fill(Number.NaN);
      if (this.mapRow) this.report.laterHeaders.add(line);
      else this.report.otherTableLine = line;
    } else {
      this.report.rowsWithoutTime.add(line, words[time.index] || words.join(' ').trim());
      if (words.some((word) => getCellKind(word) === 'value')) this.report.untimedDataRowCount++;
    }
  }
}
