import {
  createTruncationDiagnostic,
  createUnterminatedLineDiagnostic,
  isLargeShare,
  LineCounter,
} from '../../diagnostics';
import { LogError } from '../../errors';
import { makeNamesUnique } from '../../headings';
import { setLapMarks } from '../../laps';
import type { LogInput } from '../../log-input';
import { SampleList } from '../../sample-list';
import { readLines } from '../../text-stream';
import type { LogDetails, ParseDiagnostic, ParsedLog } from '../../types';
import { createWrapCorrector, DAY_US, parseDateUs } from '../table/dates';
import { findDetails } from '../table/metadata';
import { unpackTimeUs } from '../table/packed-time';
import { NumberLineParser } from './number-line-parser';

const MAX_HEADER_LINES = 100_000;
/** The channels that every logger has. `[channel units]` lists only the others. */
const STANDARD_UNITS = new Map(
  Object.entries({
    sats: '',
    time: '',
    lat: '°',
    long: '°',
    velocity: 'km/h',
    heading: '°',
    height: 'm',
    'vert-vel': 'm/s',
    tsample: 's',
    solution_type: '',
    avifileindex: '',
    avitime: 'ms',
  }),
);
/** Positions are in minutes of arc, with west positive. */
const DIVISORS = new Map([
  ['lat', 60],
  ['long', -60],
]);

/** The lines before `[data]`, by lowercase section name. The lines before any section have the name ''. */
type Sections = Map<string, string[]>;

function findUnits(keys: readonly string[], sections: Sections): string[] {
  const listed = (sections.get('channel units') ?? []).map((unit) => unit.replace('(null)', ''));
  const otherCount = keys.filter((key) => !STANDARD_UNITS.has(key)).length;
  // The list may also cover the last standard channels, so it is aligned at its end.
  const offset = listed.length >= otherCount ? keys.length - listed.length : Number.NaN;
  const velocityUnit = sections
    .get('header')
    ?.map((line) => /^velocity\s+(mph|knots)$/i.exec(line)?.[1])
    .find(Boolean);
  const isAligned = keys.every((key, index) => STANDARD_UNITS.has(key) || index >= offset);
  return keys.map((key, index) =>
    key === 'velocity' && velocityUnit
      ? velocityUnit
      : (STANDARD_UNITS.get(key) ?? (isAligned ? listed[index - offset]! : '')),
  );
}

function readDetails(sections: Sections): { details: LogDetails; midnightUs: number } {
  const [, date = '', time = ''] = /created on (\S+)(?: (?:at|@) (\S+))?/i.exec(sections.get('')!.join(' ')) ?? [];
  const midnightUs = parseDateUs(date, 'dmy') || 0;
  const rows = (sections.get('comments') ?? []).map((line) => ({ cells: [line], line: 0 }));
  const isoDate = new Date(midnightUs / 1000).toISOString().slice(0, 10);
  return { details: { ...findDetails(rows), ...(midnightUs && { date: `${isoDate} ${time}`.trim() }) }, midnightUs };
}

class VboxRowReader {
  readonly unreadableRows = new LineCounter();
  readonly rowsWithoutFix = new LineCounter();
  truncatedLine: number | undefined;
  unterminatedLine: number | undefined;
  readonly rowTimes: SampleList;
  private readonly timeIndex: number;
  private readonly satelliteCountIndex: number;
  private readonly columns: { index: number; divisor: number; list: SampleList }[];
  private readonly parser: NumberLineParser;
  private readonly correctWrap = createWrapCorrector(DAY_US);

  constructor(
    { builder, defaultVehicle }: LogInput,
    sections: Sections,
    private readonly midnightUs: number,
  ) {
    const headings = (sections.get('column names') ?? []).join(' ').split(/\s+/);
    const keys = headings.map((heading) => heading.toLowerCase());
    this.timeIndex = keys.indexOf('time');
    this.satelliteCountIndex = keys.indexOf('sats');
    if (this.timeIndex < 0) throw new LogError('The VBOX log has no "time" under [column names].');
    const units = findUnits(keys, sections);
    this.rowTimes = new SampleList(builder.budget);
    this.parser = new NumberLineParser(keys.length);
    this.columns = makeNamesUnique(
      headings.map((name, index) => ({ name, unit: units[index]! })),
      [],
    ).flatMap((name, index) => {
      if (index === this.timeIndex) return [];
      const list = builder.getSampleList(defaultVehicle, name);
      list.unit = units[index];
      list.setRowTimes(this.rowTimes);
      return { index, divisor: DIVISORS.get(keys[index]!) ?? 1, list };
    });
  }

  addRow(line: string, lineNumber: number, isTerminated: boolean): void {
    const { values } = this.parser;
    const isValid = this.parser.parseLine(line);
    // Until its first fix, a receiver has no satellites and gives the time as 0.
    if (isValid && values[this.timeIndex] === 0 && values[this.satelliteCountIndex] === 0) {
      this.rowsWithoutFix.add(lineNumber);
      return;
    }
    const timeUs = isValid ? this.correctWrap(unpackTimeUs(values[this.timeIndex]!)) : Number.NaN;
    if (Number.isNaN(timeUs)) {
      if (isTerminated) this.unreadableRows.add(lineNumber, line);
      else this.truncatedLine = lineNumber;
      return;
    }
    if (!isTerminated) this.unterminatedLine = lineNumber;
    this.rowTimes.push(this.midnightUs + timeUs, 0);
    for (const { index, divisor, list } of this.columns) {
      values[index]! /= divisor;
      list.pushInRow(values, index);
    }
  }
}

export async function readVboxLog(input: LogInput): Promise<ParsedLog> {
  let sectionLines: string[] = [];
  const sections: Sections = new Map([['', sectionLines]]);
  let rows: VboxRowReader | undefined;
  await readLines(await input.getText(), (line, lineNumber, isTerminated) => {
    if (rows) return rows.addRow(line, lineNumber, isTerminated);
    if (lineNumber > MAX_HEADER_LINES)
      throw new LogError(
        `The VBOX log has no [data] section in its first ${MAX_HEADER_LINES.toLocaleString('en')} lines.`,
      );
    const name = /^\s*\[(.+)\]\s*$/.exec(line)?.[1]?.toLowerCase();
    if (name === 'data') rows = new VboxRowReader(input, sections, readDetails(sections).midnightUs);
    else if (name === undefined) sectionLines.push(line.trim());
    else {
      sectionLines = [];
      sections.set(name, sectionLines);
    }
  });
  if (!rows) throw new LogError('The VBOX log is cut short before its [data] section.');
  const { unreadableRows, rowTimes } = rows;
  const unreadable = unreadableRows.toDiagnostics('left out', 'row', 'without a time and a number for each column');
  if (isLargeShare(unreadableRows.count, unreadableRows.count + rowTimes.length))
    throw new LogError(`The VBOX log has ${unreadable[0]!.text} Check the names under [column names].`);

  const diagnostics: ParseDiagnostic[] = [
    { kind: 'understood', text: 'A VBOX log, with UTC times from "time".' },
    { kind: 'changed', text: 'Converted "lat" and "long" from minutes to degrees, with east positive.' },
    ...rows.rowsWithoutFix.toDiagnostics('left out', 'row', 'without a time, before the first fix'),
    ...unreadable,
    ...(rows.unterminatedLine ? [createUnterminatedLineDiagnostic(rows.unterminatedLine)] : []),
    ...(rows.truncatedLine ? [createTruncationDiagnostic(rows.truncatedLine)] : []),
  ];
  const log = input.builder.build(diagnostics);
  log.diagnostics.splice(2, 0, ...setLapMarks(log.vehicles[0]!, {}));
  return {
    format: 'vbox',
    ...log,
    details: readDetails(sections).details,
    isTruncated: rows.truncatedLine !== undefined,
  };
}
