import { CanDatabase, DbcError } from '../../../decoders/can/can-database';
import { CanDecoder, type FrameError } from '../../../decoders/can/can-decoder';
import { type CanFrame, formatCanId, type ParsedFrame } from '../../../decoders/can/frame';
import { createTruncationDiagnostic, formatCount, formatList, LineCounter } from '../../diagnostics';
import { LogError, MissingFileError } from '../../errors';
import type { LogInput } from '../../log-input';
import { RestartShifter } from '../../restart-shifter';
import type { SampleList } from '../../sample-list';
import { readLines } from '../../text-stream';
import type { ParseDiagnostic, ParsedLog } from '../../types';

const MAX_LISTED_PROBLEMS = 20;
/** Bounds the memory for a file of noise. */
const MAX_TRACKED_IDS = 4096;
const FRAME_ERROR_TEXT: Record<FrameError, string> = {
  'undefined id': 'whose id is in no DBC file',
  'undefined multiplexer value': 'with a multiplexer value that the DBC file does not define',
  'too short': 'too short for any of their signals',
  'too many buses': 'whose id is on too many buses',
};

/** Counts the frames that gave no sample, by cause. */
export class SkippedFrames {
  private readonly causes = new Map<FrameError, { frameCount: number; framesById: Map<number, CanFrame> }>();

  add(error: FrameError, frame: CanFrame): void {
    if (!this.causes.has(error)) this.causes.set(error, { frameCount: 0, framesById: new Map() });
    const cause = this.causes.get(error)!;
    cause.frameCount++;
    if (cause.framesById.size < MAX_TRACKED_IDS) cause.framesById.set(frame.isExtended ? ~frame.id : frame.id, frame);
  }

  toDiagnostics(): ParseDiagnostic[] {
    return Array.from(this.causes, ([error, { frameCount, framesById }]) => {
      const ids = [...framesById.values()].sort((a, b) => a.id - b.id).map(formatCanId);
      const text = `${formatCount(frameCount, 'frame')} ${FRAME_ERROR_TEXT[error]}: ${formatList(ids)}.`;
      return { kind: 'left out', text };
    });
  }
}

export function loadDatabase({ options: { dbcFiles = [] } }: LogInput, formatName: string): CanDatabase {
  if (dbcFiles.length === 0)
    throw new MissingFileError('dbc', `${formatName} has raw CAN frames. Reading it needs the car's DBC file.`);
  try {
    return new CanDatabase(dbcFiles);
  } catch (error) {
    throw error instanceof DbcError ? new MissingFileError('dbc', error.message) : error;
  }
}

/** Reads a text log with one CAN frame per line. `formatName` starts a sentence. */
export async function readCanLog(
  input: LogInput,
  formatName: string,
  parseLine: (line: string) => ParsedFrame,
): Promise<ParsedLog> {
  const { builder, options } = input;
  const database = loadDatabase(input, formatName);
  const decoder = new CanDecoder(database, ({ name, unit, states }) =>
    Object.assign(builder.getSampleList(input.defaultVehicle, name), { unit, states }),
  );
  const unreadable = new LineCounter();
  const restarts = new LineCounter();
  const shifter = new RestartShifter(options, restarts);
  const skipped = new SkippedFrames();
  let frameCount = 0;
  let decodedCount = 0;
  let carUs = 0;
  let truncatedLine: number | undefined;
  const addSample = (list: SampleList, value: number) => list.push(carUs, value);

  await readLines(await input.getText(), (line, lineNumber, isTerminated) => {
    const frame = parseLine(line);
    if (frame === 'no data') return;
    if (!frame) {
      if (isTerminated) unreadable.add(lineNumber, line);
      else truncatedLine = lineNumber;
      return;
    }
    if (frame.timeUs === undefined)
      throw new LogError(`The frame on line ${lineNumber} has no time. Record the log with "candump -L".`);
    if (!Number.isSafeInteger(frame.timeUs)) return unreadable.add(lineNumber, line);
    carUs = shifter.toContinuousUs(frame.timeUs, lineNumber);
    frameCount++;
    const error = decoder.decodeFrame(frame, addSample);
    if (error) skipped.add(error, frame);
    else decodedCount++;
  });

  const { problems } = database;
  const dbcNames = formatList(options.dbcFiles!.map(({ name }) => name));
  const diagnostics: ParseDiagnostic[] = [
    { kind: 'understood', text: `${formatName} of ${formatCount(frameCount, 'frame')}, decoded with ${dbcNames}.` },
    ...restarts.toDiagnostics('changed', 'restart', 'of the clock, with the later frames put after the earlier'),
    ...skipped.toDiagnostics(),
    ...unreadable.toDiagnostics('left out', 'line', 'with no readable frame'),
    ...problems.slice(0, MAX_LISTED_PROBLEMS).map((text) => ({ kind: 'left out' as const, text })),
  ];
  if (problems.length > MAX_LISTED_PROBLEMS)
    diagnostics.push({
      kind: 'left out',
      text: `${formatCount(problems.length - MAX_LISTED_PROBLEMS, 'more DBC statement')}.`,
    });
  if (truncatedLine) diagnostics.push(createTruncationDiagnostic(truncatedLine));
  if (decodedCount === 0 && frameCount > 0) {
    const causes = skipped.toDiagnostics().map(({ text }) => text);
    throw new MissingFileError('dbc', `${dbcNames} decodes none of the frames. The log has ${causes.join(' ')}`);
  }
  return { format: 'can', isTruncated: truncatedLine !== undefined, ...builder.build(diagnostics) };
}
