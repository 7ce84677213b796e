/** Tables whose cells are separated by one or more spaces. They are rewritten with tabs, and then read as any other. */
import { LogError } from '../../errors';
import type { LineChunk, TextStream } from '../../text-stream';
import type { TableHead } from './header';
import { isComment } from './rows';

/** A unit in brackets stays with the name before it. */
const SEPARATOR = /\s+(?![\s([])/;

const splitLine = (line: string): string[] => line.trim().split(SEPARATOR);

const splitText = (text: string, newline: string): string[][] => text.split(newline).map(splitLine);
const joinWithTabs = (rows: string[][], newline: string): string => rows.map((cells) => cells.join('\t')).join(newline);

export function replaceSpacesWithTabs(text: string, newline: string): string {
  return joinWithTabs(splitText(text, newline), newline);
}

/**
 * Returns `text` with tabs. `head` is that of the result. Spaces cannot show which cell is empty, or that a name has two
 * words, so reading fails at a row whose width differs from the header's. Only the file's last line may be cut short.
 */
export function convertSpaceSeparated(text: TextStream, { header, data }: TableHead): TextStream {
  const { newline } = text;
  let line = 1;
  const convertChunk = (chunk: string): string => {
    const rows = splitText(chunk, newline);
    for (const cells of rows.slice(0, -1)) {
      if (line >= data[0]!.line && cells[0] !== '' && !isComment(cells) && cells.length !== header.cells.length)
        throw new LogError(
          `Line ${line} has ${cells.length} values between spaces, but the table has ${header.cells.length} columns. Save it with commas or tabs.`,
        );
      line++;
    }
    return joinWithTabs(rows, newline);
  };
  async function* convertRemainingChunks(): AsyncGenerator<LineChunk> {
    for await (const chunk of text.remainingChunks) yield { text: convertChunk(chunk.text) };
  }
  return { head: convertChunk(text.head), newline, remainingChunks: convertRemainingChunks() };
}
