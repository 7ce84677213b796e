import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-browser.js';
import type { ByteReader } from './byte-reader';
import { quoteText } from './diagnostics';
import { AmbiguousInputError, LogError } from './errors';

export const MAX_LINE_CHARACTERS = 2_000_000;
/** How much of a file is examined to infer its schema: enough for several rows of the widest tables. */
const HEAD_CHARACTERS = 128 * 1024;
const HEAD_LINES = 8;

const ENCODINGS = [
  ['windows-1252', 'Western European (Windows, Excel "CSV")'],
  ['utf-16le', 'UTF-16'],
  ['utf-16be', 'UTF-16, big-endian'],
  ['windows-1250', 'Central European'],
  ['windows-1251', 'Cyrillic'],
  ['shift_jis', 'Japanese'],
  ['gb18030', 'Chinese'],
  ['euc-kr', 'Korean'],
  ['macintosh', 'Mac Roman'],
] as const;

export function createEncodingError(encoding = 'utf-8'): AmbiguousInputError {
  return new AmbiguousInputError(
    'encoding',
    `The file is not text in the encoding ${quoteText(encoding)}. If it is a workbook, an archive or a logger's own ` +
      'binary file, export it as CSV. If it is text, which encoding was it saved in?',
    ENCODINGS,
  );
}

export interface LineChunk {
  text: string;
  /** The bytes of `text`, if the file stores it as ASCII. */
  ascii?: Uint8Array;
}

/** A file's text in chunks of complete lines, unless it is a JSON array. Only the file's last line can lack a line ending. */
export interface TextStream {
  /** The first chunk, which is long enough to infer the format and schema. */
  head: string;
  /** In a CRLF file, the CR stays on its line as white space. */
  newline: '\n' | '\r';
  remainingChunks: AsyncIterable<LineChunk>;
}

/** A non-ASCII first byte may complete a character from the previous chunk, which could make the lengths equal. */
const isAscii = (chunk: Uint8Array, text: string, encoding: string) =>
  encoding === 'utf-8' && text.length === chunk.length && chunk[0]! < 0x80;

async function* decodeChunks(bytes: ByteReader, encoding: string | undefined): AsyncGenerator<LineChunk> {
  const label = getBOMEncoding(await bytes.peek(3)) ?? encoding;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for (let chunk = await bytes.readLines(); chunk.length > 0; chunk = await bytes.readLines()) {
    let text: string;
    try {
      decoder ??= new TextDecoder(label, { fatal: true });
      text = decoder.decode(chunk, { stream: true });
    } catch {
      throw createEncodingError(encoding);
    }
    // A logger that loses power leaves its file padded with zeros, which would look like one very long line.
    if (text.includes('\0')) yield { text: text.replace(/\0{16,}/g, '\0') };
    else yield { text, ascii: isAscii(chunk, text, decoder.encoding) ? chunk : undefined };
  }
}

export function countOccurrences(text: string, character: string): number {
  let count = 0;
  for (let index = text.indexOf(character); index >= 0; index = text.indexOf(character, index + 1)) count++;
  return count;
}

function assertLineLength(line: string): void {
  if (line.length <= MAX_LINE_CHARACTERS) return;
  throw new LogError(`A line exceeds the limit of ${MAX_LINE_CHARACTERS.toLocaleString('en')} characters.`);
}

async function* alignToLines(
  start: string,
  chunks: AsyncIterable<LineChunk>,
  newline: string,
): AsyncGenerator<LineChunk> {
  let partialLine = start;
  for await (const chunk of chunks) {
    const { text } = chunk;
    const end = text.lastIndexOf(newline) + 1;
    if (end > 0) yield partialLine === '' && end === text.length ? chunk : { text: partialLine + text.slice(0, end) };
    partialLine = end > 0 ? text.slice(end) : partialLine + text;
    assertLineLength(partialLine);
  }
  if (partialLine) yield { text: partialLine };
}

export const isJsonArray = (head: string): boolean => /^\s*\[\s*\{/.test(head);

export async function openTextStream(bytes: ByteReader, encoding: string | undefined): Promise<TextStream> {
  const chunks = decodeChunks(bytes, encoding);
  let start = '';
  let isEnded = false;
  const hasLines = () =>
    isJsonArray(start) || Math.max(countOccurrences(start, '\n'), countOccurrences(start, '\r')) >= HEAD_LINES;
  while (!isEnded && (start.length < HEAD_CHARACTERS || (!hasLines() && start.length < 2 * MAX_LINE_CHARACTERS))) {
    const next = await chunks.next();
    if (next.done) isEnded = true;
    else start += next.value.text;
  }
  // An array is read by elements, and is often saved as one line.
  if (isJsonArray(start)) return { head: start, newline: '\n', remainingChunks: chunks };
  const unquoted = start.replace(/"[^"]*"/g, '');
  const newline = countOccurrences(unquoted, '\r') > 3 * countOccurrences(unquoted, '\n') ? '\r' : '\n';
  const end = isEnded ? start.length : start.lastIndexOf(newline) + 1;
  assertLineLength(start.slice(start.lastIndexOf(newline) + 1));
  return { head: start.slice(0, end), newline, remainingChunks: alignToLines(start.slice(end), chunks, newline) };
}

/** Calls `onLine` with each line that is not blank. Only the file's last line can have `isTerminated` false. */
export async function readLines(
  { head, remainingChunks, newline }: TextStream,
  onLine: (line: string, lineNumber: number, isTerminated: boolean) => void,
): Promise<void> {
  let firstLineNumber = 1;
  const readChunk = (chunk: string) => {
    const lines = chunk.split(newline);
    for (const [index, line] of lines.entries())
      if (line.trim() !== '') onLine(line, firstLineNumber + index, index < lines.length - 1);
    firstLineNumber += lines.length - 1;
  };
  readChunk(head);
  for await (const { text } of remainingChunks) readChunk(text);
}
