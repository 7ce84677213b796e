import { formatCount, formatList, isLargeShare, LineCounter, quoteText } from '../../diagnostics';
import { LogError } from '../../errors';
import type { ParseDiagnostic, ParseOverrides } from '../../types';
import { DELIMITERS } from './header';
import type { TableColumn, TableSchema } from './schema';
import { createTimeColumnError } from './time-selection';

const MAX_COLUMN_DIAGNOSTICS = 12;

/** Returns one diagnostic that names `columns`, or none if there are no columns. */
function describeColumns(
  columns: readonly { name: string }[],
  kind: ParseDiagnostic['kind'],
  formatText: (names: string) => string,
): ParseDiagnostic[] {
  return columns.length > 0 ? [{ kind, text: formatText(formatList(columns.map(({ name }) => quoteText(name)))) }] : [];
}

/** Counts the rows and cells of a table that were skipped or changed, and reports how the table was read. */
export class ParseReport {
  readonly comments = new LineCounter();
  readonly summaryRows = new LineCounter();
  readonly rowsWithoutTime = new LineCounter();
  readonly rowsWithoutName = new LineCounter();
  readonly rowsWithoutValue = new LineCounter();
  readonly longRows = new LineCounter();
  readonly shortRows = new LineCounter();
  readonly laterHeaders = new LineCounter();
  readonly restarts = new LineCounter();
  /** The signals that turned out to be hexadecimal after the first rows. */
  readonly hexNames = new Set<string>();
  readonly hemisphereColumns = new Set<TableColumn>();
  private readonly unreadableCells = new Map<TableColumn, LineCounter>();

  private readonly stateTexts = new Set<string>();
  /** Where a table starts that the schema would misread, and how many rows follow. */
  otherTableLine = 0;
  otherTableRowCount = 0;
  timedRowCount = 0;
  /** The rows that have numbers but no readable time. */
  untimedDataRowCount = 0;

  addUnreadableCells(column: TableColumn, cells: LineCounter): void {
    if (cells.count === 0) return;
    if (!this.unreadableCells.has(column)) this.unreadableCells.set(column, new LineCounter());
    this.unreadableCells.get(column)!.addAll(cells);
  }

  addStates(name: string, states: readonly [number, string][]): void {
    const list = formatList(states.map(([value, state]) => `${value} for ${quoteText(state)}`));
    if (this.stateTexts.size < MAX_COLUMN_DIAGNOSTICS) this.stateTexts.add(`States in ${quoteText(name)}: ${list}.`);
  }

  /** Throws if so many rows were skipped that the table must have been misunderstood. */
  assertFewRowsSkipped({ time, columns }: TableSchema, overrides: ParseOverrides): void {
    const rowCount = this.timedRowCount + this.untimedDataRowCount;
    if (isLargeShare(this.otherTableRowCount, rowCount))
      throw new LogError(
        `On line ${this.otherTableLine}, a table with different columns starts, with ${formatCount(this.otherTableRowCount, 'row')}. Save each table as a separate file.`,
      );
    const [untimed] = this.rowsWithoutTime.toDiagnostics(
      'left out',
      'row',
      `with no readable time in ${quoteText(time.name)}`,
    );
    if (isLargeShare(this.untimedDataRowCount, rowCount) && overrides.timeColumn === undefined)
      throw createTimeColumnError(`Of ${formatCount(rowCount, 'row')}, the file has ${untimed!.text}`, columns);
    const [uneven] = this.longRows.toDiagnostics('left out', 'row', 'with more cells than there are column names');
    if (isLargeShare(this.longRows.count, rowCount))
      throw new LogError(
        `The file has ${uneven!.text} Name every column, or quote the cells that contain the separator.`,
      );
  }

  getDiagnostics(schema: TableSchema, hasSamples: (column: TableColumn) => boolean): ParseDiagnostic[] {
    return [...this.getSchemaDiagnostics(schema, hasSamples), ...this.getRowDiagnostics()];
  }

  private getSchemaDiagnostics(
    { shape, delimiter, originalDelimiter, time, timeParser, diagnostics }: TableSchema,
    hasSamples: (column: TableColumn) => boolean,
  ): ParseDiagnostic[] {
    const values = shape.kind === 'long' ? [shape.value] : shape.signals;
    const form =
      shape.kind === 'long'
        ? `One row per sample, with the name in ${quoteText(shape.name.name)} and the value in ${quoteText(shape.value.name)}`
        : 'One column per signal';
    const commas = values.some(({ numberReader }) => numberReader.mark === 'comma') ? ', with decimal commas' : '';
    const suffixed = values.filter(({ numberReader }) => numberReader.format.hasSeenUnit);
    const bracketed = [time, ...values].filter(({ numberReader }) => numberReader.format.hasSeenBrackets);
    const hexSignals = Array.from(this.hexNames, (name) => ({ name }));
    const empty =
      shape.kind === 'wide'
        ? values.filter(
            (column) => !this.unreadableCells.has(column) && !this.hemisphereColumns.has(column) && !hasSamples(column),
          )
        : [];
    return [
      {
        kind: 'understood',
        text: `${form}${delimiter && `, separated by ${originalDelimiter ?? DELIMITERS.get(delimiter)}`}${commas}.`,
      },
      { kind: 'understood', text: `Time column: ${quoteText(time.name)} (${timeParser.description}).` },
      ...describeColumns(suffixed, 'understood', (names) => `A unit after the numbers in ${names}.`),
      ...describeColumns(bracketed, 'changed', (names) => `Read numbers in round brackets as negative, in ${names}.`),
      ...describeColumns(hexSignals, 'understood', (names) => `Hexadecimal numbers in ${names}.`),
      ...describeColumns([...this.hemisphereColumns], 'understood', (names) => `A coordinate's sign in ${names}.`),
      ...Array.from(this.stateTexts, (text) => ({ kind: 'understood' as const, text })),
      ...diagnostics,
      ...describeColumns(empty, 'left out', (names) => `${formatCount(empty.length, 'empty column')}: ${names}.`),
    ];
  }

  private getRowDiagnostics(): ParseDiagnostic[] {
    const columns = [...this.unreadableCells];
    const otherTable = `Everything from line ${this.otherTableLine} onwards, where a table with different columns starts. Save it as a separate file.`;
    const remainingColumns = columns.slice(MAX_COLUMN_DIAGNOSTICS).map(([column]) => column);
    return [
      ...this.restarts.toDiagnostics('changed', 'restart', 'of the clock, with the later rows put after the earlier'),
      ...this.shortRows.toDiagnostics(
        'changed',
        'row',
        'with fewer cells than the header, read as if the last were empty',
      ),
      ...this.laterHeaders.toDiagnostics('understood', 'later header', 'with other columns, matched by name'),
      ...(this.otherTableLine ? [{ kind: 'left out' as const, text: otherTable }] : []),
      ...this.comments.toDiagnostics('left out', 'comment', 'among the rows'),
      ...this.rowsWithoutTime.toDiagnostics('left out', 'row', 'with no readable time'),
      ...this.summaryRows.toDiagnostics('left out', 'row', 'that summarizes the others'),
      ...this.rowsWithoutName.toDiagnostics('left out', 'row', 'with no signal name'),
      ...this.rowsWithoutValue.toDiagnostics('left out', 'row', 'with no value'),
      ...this.longRows.toDiagnostics(
        'left out',
        'row',
        'with more cells than the header, possibly from an unquoted separator in a cell',
      ),
      ...columns
        .slice(0, MAX_COLUMN_DIAGNOSTICS)
        .flatMap(([{ name }, counter]) =>
          counter.toDiagnostics('left out', 'cell', `of ${quoteText(name)} with no number`),
        ),
      ...describeColumns(remainingColumns, 'left out', (names) => `Cells with no number in ${names} too.`),
    ];
  }
}
