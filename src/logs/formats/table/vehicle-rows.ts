import { copyString, type LogBuilder } from '../../log-builder';
import type { RestartShifter } from '../../restart-shifter';
import { SampleList } from '../../sample-list';
import type { ParseOverrides } from '../../types';
import { HexCells } from './hex-cells';
import type { TableColumn, TableSchema } from './schema';
import { StateWords } from './state-words';
import { applyHemispheres, findCoordinateColumn, mergeStates } from './words-among-numbers';

/** A signal of a long table. Its rows may be apart from the other signals', so it has its own `restartShifter`. */
export interface NamedSignal {
  name: string;
  list: SampleList;
  restartShifter: RestartShifter;
}

/** The sample lists of one vehicle in a table. */
export class VehicleRows {
  /** In a long table, the lap column. */
  readonly lapCounter: SampleList;
  /** In a wide table, the time of each row. */
  readonly rowTimes: SampleList;
  /** The cells that are not numbers, by signal name. */
  readonly words = new Map<string, { column: TableColumn; words: StateWords }>();
  private readonly hexCells = new Map<string, HexCells>();
  /** In a wide table, by column index. Each list is created at its first sample. */
  private readonly byColumn: (SampleList | undefined)[] = [];
  /** In a long table, by the raw text of the name cell. */
  private readonly byCell = new Map<string, NamedSignal>();

  constructor(
    readonly id: string,
    private readonly schema: TableSchema,
    private readonly builder: LogBuilder,
    readonly restartShifter: RestartShifter,
  ) {
    this.lapCounter = new SampleList(builder.budget);
    this.rowTimes = new SampleList(builder.budget);
  }

  getColumnList(column: TableColumn): SampleList {
    return this.byColumn[column.index] ?? this.createColumnList(column);
  }

  countNumbers({ index }: TableColumn): number {
    return this.byColumn[index]?.length ?? 0;
  }

  hasColumn({ index }: TableColumn): boolean {
    return this.byColumn[index] !== undefined;
  }

  getColumnLists(): SampleList[] {
    return this.byColumn.filter((list) => list !== undefined);
  }

  /** Returns the signal that `cell` names, or undefined if the name is empty. */
  getNamedSignal(cell: string): NamedSignal | undefined {
    let signal = this.byCell.get(cell);
    if (signal) return signal;
    const name = copyString(this.schema.parseName(cell));
    if (name === '') return undefined;
    signal = {
      name,
      list: this.builder.getSampleList(this.id, name),
      restartShifter: this.restartShifter.createSibling(),
    };
    this.byCell.set(copyString(cell), signal);
    return signal;
  }

  /** Adds a cell of the signal `name` that is not a number. `numberCount` is the count of its numbers so far. */
  addWord(name: string, column: TableColumn, carUs: number, cell: string, line: number, numberCount: number): void {
    if (!this.words.has(name))
      this.words.set(name, { column, words: new StateWords(new SampleList(this.builder.budget)) });
    this.words.get(name)!.words.addCell(carUs, cell, line);
    this.getHexCells(name).addWord(carUs, cell.trim(), numberCount);
  }

  getHexCells(name: string): HexCells {
    if (!this.hexCells.has(name)) this.hexCells.set(name, new HexCells(this.builder.budget));
    return this.hexCells.get(name)!;
  }

  /** Reads the signal `name`, which has words, again as hexadecimal if its cells show that it is. Returns whether it did. */
  convertWordsToHex(name: string, overrides: ParseOverrides): boolean {
    const numbers = this.builder.getSampleList(this.id, name);
    const samples = this.getHexCells(name).convertSignal(name, numbers, overrides);
    if (!samples) return false;
    const { column } = this.words.get(name)!;
    const { isUnitInferred } = column.numberReader.format;
    if (!isUnitInferred) samples.unit = this.schema.shape.kind === 'wide' ? column.unit : numbers.unit;
    this.replaceSamples(name, samples);
    return true;
  }

  /** Adds `correctionUs` to the time of every sample. */
  shiftTimes(correctionUs: number): void {
    for (const list of [this.rowTimes, this.lapCounter, ...this.builder.getSampleLists(this.id)]) {
      const timesUs = list.getOwnTimes();
      for (let index = 0; index < timesUs.length; index++) timesUs[index]! += correctionUs;
    }
  }

  /** Applies the words of the column `name` to a coordinate, if they are its hemispheres. Returns whether it did. */
  convertWordsToSigns(name: string): boolean {
    const { column, words } = this.words.get(name)!;
    const coordinate = findCoordinateColumn(column, words, this.schema.columns);
    const numbers = coordinate && this.byColumn[coordinate.index];
    if (numbers) applyHemispheres(numbers, words);
    return numbers !== undefined;
  }

  /** Makes the words of the signal `name` its samples, if they are states. Returns the states. */
  convertWordsToStates(name: string): SampleList['states'] {
    const { words } = this.words.get(name)!;
    const numbers = this.builder.getSampleList(this.id, name);
    if (numbers.length === 0 && words.hasStates) words.samples.states = words.numberStates();
    const samples = numbers.length === 0 ? words.samples : mergeStates(name, numbers, words, this.builder.budget);
    if (samples?.states) this.replaceSamples(name, samples);
    return samples?.states;
  }

  private replaceSamples(name: string, samples: SampleList): void {
    this.builder.setSampleList(this.id, name, samples);
    if (this.schema.shape.kind === 'wide') this.byColumn[this.words.get(name)!.column.index] = samples;
  }

  private createColumnList(column: TableColumn): SampleList {
    const { index, name, unit } = column;
    const list = this.builder.getSampleList(this.id, name);
    const { words } = this.words.get(name) ?? {};
    // A gear may be `N` in all the rows that the schema was inferred from.
    if (words?.isBoolean) {
      words.numberStates();
      const values = words.samples.getValues();
      for (const [row, carUs] of words.samples.getOwnTimes().entries()) list.push(carUs, values[row]!);
      this.words.delete(name);
    }
    column.hasNumbers = true;
    list.unit = unit;
    list.setRowTimes(this.rowTimes);
    this.byColumn[index] = list;
    return list;
  }
}
