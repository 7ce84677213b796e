import Papa from 'papaparse';
import { countOccurrences, type LineChunk, MAX_LINE_CHARACTERS } from '../../text-stream';
import type { AsciiRowParser } from './ascii-row-parser';

export interface TableRow {
  cells: string[];
  line: number;
}

export type RowHandler = (cells: string[], line: number) => void;

/** Splits chunks of complete lines into rows of cells, and tracks the line on which each row starts. */
export class RowSplitter {
  private line = 1;
  /** An incomplete row: one whose quoted cell continues in the next chunk, or the file's last line. */
  private pendingText = '';

  constructor(
    private readonly delimiter: string,
    private readonly newline: '\n' | '\r',
    private readonly onRow: RowHandler,
    private readonly asciiParser?: AsciiRowParser,
  ) {}

  push(chunk: LineChunk): void {
    const text = this.pendingText + chunk.text;
    const completeLines = text.slice(0, text.lastIndexOf(this.newline) + 1);
    const asciiLineCount = this.asciiParser?.parseChunk(
      completeLines === chunk.text ? chunk : { text: completeLines },
      this.line,
    );
    if (asciiLineCount !== undefined) {
      this.line += asciiLineCount;
      this.pendingText = text.slice(completeLines.length);
      return;
    }
    const { data, errors, meta } = this.parse(completeLines, true);
    if (errors.length > 0 || completeLines.length - meta.cursor > MAX_LINE_CHARACTERS) {
      this.pendingText = this.splitLineByLine(text);
      return;
    }
    this.pendingText = text.slice(meta.cursor);
    const spansLines = completeLines.includes('"') && countOccurrences(completeLines, this.newline) !== data.length;
    for (const cells of data) {
      this.onRow(cells, this.line++);
      if (spansLines) this.line += countOccurrences(cells.join(''), this.newline);
    }
  }

  /** Flushes the pending text, and returns the last row if it has no line ending. */
  end(): (TableRow & { inQuotes: boolean }) | undefined {
    const spansLines = this.parse(this.pendingText, false).errors.length === 0;
    const last = spansLines ? this.pendingText : this.splitLineByLine(this.pendingText);
    const { data, errors } = this.parse(last, false);
    return last.trim() === '' ? undefined : { cells: data[0]!, line: this.line, inQuotes: errors.length > 0 };
  }

  /**
   * Parses each line separately, so that a stray quote affects only its own line. Returns the unterminated last line.
   */
  private splitLineByLine(text: string): string {
    const lines = text.split(this.newline);
    const unterminated = lines.pop()!;
    for (const line of lines) {
      const { data, errors } = this.parse(line + this.newline, false);
      const cells = data[0]!;
      // An unclosed cell may be a truncated number, so its quote is restored to make it unreadable as one.
      if (errors.some(({ code }) => code === 'MissingQuotes')) cells.push(`"${cells.pop()}`);
      this.onRow(cells, this.line++);
    }
    return unterminated;
  }

  private parse(text: string, keepLastRowOpen: boolean): Papa.ParseResult<string[]> {
    return new Papa.Parser({ delimiter: this.delimiter, newline: this.newline }).parse(text, 0, keepLastRowOpen);
  }
}

export const isBlank = (cells: readonly string[]): boolean => cells.every((cell) => cell.trim() === '');
export const isComment = (cells: readonly string[]): boolean => /^\s*(#(?![A-Z/]+[!?0A])|\/\/)/.test(cells[0]!);

/** Returns the non-blank rows of `head`. */
export function splitRows(head: string, delimiter: string, newline: '\n' | '\r'): TableRow[] {
  const rows: TableRow[] = [];
  const splitter = new RowSplitter(delimiter, newline, (cells, line) => rows.push({ cells, line }));
  splitter.push({ text: head });
  const last = splitter.end();
  return (last ? [...rows, last] : rows).filter(({ cells }) => !isBlank(cells));
}
