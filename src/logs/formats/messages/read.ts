import { CanDecoder } from '../../../decoders/can/can-decoder';
import { MessageDecoder } from '../../../decoders/message-decoder';
import type { DecodedMessage, DecodedRecord, FrameRecord, NameContext } from '../../../decoders/record';
import type { SignalDescription } from '../../../protocol/catalogue';
import type { SourceFormat } from '../../../protocol/sources';
import { createTruncationDiagnostic, createUnterminatedLineDiagnostic, LineCounter } from '../../diagnostics';
import type { LogInput } from '../../log-input';
import { isJsonArray, readLines } from '../../text-stream';
import type { ParseDiagnostic, ParsedLog } from '../../types';
import { loadDatabase, SkippedFrames } from '../can/read';
import { readArray, UNCLOSED_ARRAY_DIAGNOSTIC } from '../json-lines/read';
import { RecordWriter } from './record-writer';

/** A file's signals have the names that they would have on an `--input`. */
export const FILE_NAME_CONTEXT: NameContext = { prefix: '', valueName: 'value' };

const FORMAT_NAMES: Partial<Record<SourceFormat, string>> = {
  json: 'JSON',
  pairs: 'name:value pairs',
  influx: 'InfluxDB line protocol',
  csv: 'CSV',
};

/** Reads one message from each line, or from each element of a JSON array, with the relay's decoders. */
export async function readMessages(input: LogInput): Promise<ParsedLog> {
  const text = await input.getText();
  const location = isJsonArray(text.head) ? 'element' : 'line';
  const decoder = new MessageDecoder({ ...FILE_NAME_CONTEXT, hasDbc: Boolean(input.options.dbcFiles?.length) });
  const writer = new RecordWriter(input, location);
  const unreadable = new LineCounter(location);
  const skippedFields = new LineCounter(location);
  const skippedFrames = new SkippedFrames();
  const formatNames = new Set<string>();
  const endDiagnostics: ParseDiagnostic[] = [];
  let canDecoder: CanDecoder<SignalDescription> | undefined;
  let isTruncated = false;

  const decodeFrame = ({ frame, time, vehicle }: FrameRecord): DecodedRecord[] => {
    canDecoder ??= new CanDecoder(loadDatabase(input, 'The file'), (description) => description);
    const descriptions: SignalDescription[] = [];
    const values: number[] = [];
    const error = canDecoder.decodeFrame(frame, (description, value) => {
      descriptions.push(description);
      values.push(value);
    });
    if (error) skippedFrames.add(error, frame);
    return error ? [] : [{ vehicle, time, names: descriptions.map(({ name }) => name), values, descriptions }];
  };
  const addMessage = ({ format, records, frames, errors: [error] }: DecodedMessage, line: number, example = '') => {
    if (format) formatNames.add(FORMAT_NAMES[format] ?? 'CAN frames');
    if (error?.reason === 'skipped_field') skippedFields.add(line, error.cause);
    else if (error) unreadable.add(line, example || error.cause);
    for (const record of [...records, ...frames.flatMap(decodeFrame)]) writer.addRecord({ record, line });
  };

  if (location === 'element') {
    let elementCount = 0;
    isTruncated = !(await readArray(text, (json) => {
      elementCount++;
      if (json === undefined) unreadable.add(elementCount);
      else for (const message of decoder.decodePayload('', json)) addMessage(message, elementCount);
    }));
    if (isTruncated) endDiagnostics.push(UNCLOSED_ARRAY_DIAGNOSTIC);
  } else {
    await readLines(text, (line, lineNumber, isTerminated) => {
      // A C string ends in a NUL, and a list without its brackets has a comma after each object.
      const message = decoder.decodeLine(line.replaceAll('\0', '').replace(/\},\s*$/, '}'));
      isTruncated = !isTerminated && !message.format;
      if (isTruncated) endDiagnostics.push(createTruncationDiagnostic(lineNumber));
      else addMessage(message, lineNumber, line);
      if (!isTerminated && !isTruncated && !/[}\]]\s*$/.test(line))
        endDiagnostics.push(createUnterminatedLineDiagnostic(lineNumber));
    });
  }

  const diagnostics = [
    ...writer.finishLog(`Messages of ${[...formatNames].join(' and ')}`),
    ...unreadable.toDiagnostics('left out', location, 'with no readable value'),
    ...skippedFields.toDiagnostics('left out', 'field', 'that could not be used'),
    ...skippedFrames.toDiagnostics(),
    ...endDiagnostics,
  ];
  return { format: 'messages', isTruncated, ...input.builder.build(diagnostics) };
}
