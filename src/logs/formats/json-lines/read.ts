import { parseCreatedUs } from '../../../decoders/mqtt-payload';
import { JsonArrayReader } from '../../../protocol/json-array-reader';
import { parseJson, RecordBuffer } from '../../../protocol/record-buffer';
import type { WireSignal } from '../../../protocol/signal';
import { createTruncationDiagnostic, LineCounter, quoteText } from '../../diagnostics';
import type { LogInput } from '../../log-input';
import { RestartShifter } from '../../restart-shifter';
import type { SampleList } from '../../sample-list';
import { isJsonArray, readLines, type TextStream } from '../../text-stream';
import type { ParseDiagnostic, ParsedLog } from '../../types';
import { ClockRestartResolver } from './clock-restarts';

const DETECTION_LINE_COUNT = 50;

type CapturedSample = WireSignal & { replay?: unknown };

function toSample(json: unknown): CapturedSample | undefined {
  if (typeof json !== 'object' || json === null) return undefined;
  const sample = json as CapturedSample;
  // JSON has no NaN, so the relay writes null for it.
  if (sample.value === null) sample.value = Number.NaN;
  const hasNames = [sample.vehicle_id, sample.name].every((name) => typeof name === 'string' && name !== '');
  return hasNames && Number.isSafeInteger(sample.timestamp) && typeof sample.value === 'number' ? sample : undefined;
}

const parseSampleLine = (line: string) => toSample(parseJson(line.replace(/,\s*$/, '')));

export const UNCLOSED_ARRAY_DIAGNOSTIC: ParseDiagnostic = {
  kind: 'left out',
  text: 'The rest of the array: the file ends before its "]".',
};

/** Calls `onElement` for each element of the array that `text` contains. Returns whether the array is closed. */
export async function readArray(
  { head, remainingChunks }: TextStream,
  onElement: (json: unknown) => void,
): Promise<boolean> {
  const reader = new JsonArrayReader(new RecordBuffer(() => onElement(undefined)), onElement);
  reader.push(head.slice(head.indexOf('[') + 1));
  for await (const { text } of remainingChunks) reader.push(text);
  return reader.isClosed;
}

export function isJsonLines({ head }: TextStream): boolean {
  // A capture may start with a message from stderr, or in the middle of a line.
  return isJsonArray(head) || /^\s*\{/.test(head) || /^\{"\w+":/m.test(head.slice(0, 2000));
}

/** Whether the first element of the array, or one of the first lines, is a row of `pitwall stream`. */
export function isStreamOutput(text: TextStream): boolean {
  const { head, newline } = text;
  const firstObjects = isJsonArray(head)
    ? [head.slice(head.indexOf('{'), head.indexOf('}') + 1)]
    : head.split(newline, DETECTION_LINE_COUNT);
  return isJsonLines(text) && firstObjects.some((line) => parseSampleLine(line));
}

/** Reads the output of `pitwall stream`: one Mapache signal object per line, or an array of them. */
export async function readJsonLines(input: LogInput): Promise<ParsedLog> {
  const { builder, options } = input;
  const text = await input.getText();
  const location = isJsonArray(text.head) ? 'element' : 'line';
  const unreadable = new LineCounter(location);
  const restarts = new LineCounter(location);
  const resolvers = new Map<string, ClockRestartResolver>();
  /** For samples without `created_at`, which is needed to distinguish a restart from a late upload. */
  const shifters = new Map<SampleList, RestartShifter>();
  const firstShifter = new RestartShifter(options, restarts);
  let truncatedLine: number | undefined;

  const addSample = (sample: CapturedSample, lineNumber: number) => {
    const { vehicle_id: vehicle, name, timestamp: carUs, value } = sample;
    const list = builder.getSampleList(vehicle, name);
    const ingestUs = typeof sample.created_at === 'string' ? parseCreatedUs(sample.created_at) : 0;
    if (ingestUs > 0) {
      if (!resolvers.has(vehicle)) resolvers.set(vehicle, new ClockRestartResolver());
      resolvers
        .get(vehicle)!
        .addArrival({ list, name, index: list.length, carUs, ingestUs, isReplayed: sample.replay === true });
      list.push(carUs, value);
    } else {
      if (!shifters.has(list)) shifters.set(list, firstShifter.createSibling());
      list.push(sample.replay ? carUs : shifters.get(list)!.toContinuousUs(carUs, lineNumber), value);
    }
  };
  let isArrayClosed = true;
  if (location === 'element') {
    let elementCount = 0;
    isArrayClosed = await readArray(text, (json) => {
      const sample = toSample(json);
      if (sample) addSample(sample, ++elementCount);
      else unreadable.add(++elementCount);
    });
  } else {
    await readLines(text, (line, lineNumber, isTerminated) => {
      const sample = parseSampleLine(line);
      if (sample) addSample(sample, lineNumber);
      else if (!isTerminated && !line.trimEnd().endsWith('}')) truncatedLine = lineNumber;
      else unreadable.add(lineNumber, line);
    });
  }

  const diagnostics: ParseDiagnostic[] = [
    { kind: 'understood', text: 'JSON lines, with times in µs from "timestamp".' },
    ...restarts.toDiagnostics('changed', 'restart', "of a signal's clock, with the later lines put after the earlier"),
    ...unreadable.toDiagnostics('left out', location, 'without a vehicle_id, a name, an integer timestamp and a value'),
  ];
  for (const [vehicle, resolver] of resolvers) {
    if (options.restarts === 'sort' || !resolver.resolveRestarts()) continue;
    const message = `A clock of ${quoteText(vehicle)} restarted. Its timestamps are shifted to be continuous, using "created_at".`;
    diagnostics.push({ kind: 'changed', text: message });
  }
  if (truncatedLine) diagnostics.push(createTruncationDiagnostic(truncatedLine));
  if (!isArrayClosed) diagnostics.push(UNCLOSED_ARRAY_DIAGNOSTIC);
  return {
    format: 'json lines',
    isTruncated: truncatedLine !== undefined || !isArrayClosed,
    ...builder.build(diagnostics),
  };
}
