import type { Writable } from 'node:stream';
import type { SampleBatch } from '../../client/types';
import type { WireSignal } from '../../protocol/signal';

export const MAX_BUFFERED_ROWS = 100_000;
const INFINITY_PLACEHOLDER = '\u0000infinity';

/**
 * Formats `record` as a JSON line. An infinity is written as `1e999` or `-1e999`, which parse back as infinities. NaN
 * becomes `null`.
 */
function formatJsonLine(record: WireSignal & { replay?: unknown }, isReplayed: boolean): string {
  // Remove a publisher's own `replay` field, which would be mistaken for this flag.
  if (isReplayed) record.replay = true;
  else if ('replay' in record) record.replay = undefined;
  if (Math.abs(record.value) !== Number.POSITIVE_INFINITY) return `${JSON.stringify(record)}\n`;
  const json = JSON.stringify({ ...record, value: INFINITY_PLACEHOLDER });
  return `${json.replace(`"value":${JSON.stringify(INFINITY_PLACEHOLDER)}`, `"value":${record.value < 0 ? '-' : ''}1e999`)}\n`;
}

export interface RowPrinterListener {
  /** Called when the output becomes full, and when it drains. */
  onBackpressure(isFull: boolean): void;
  /** More than `MAX_BUFFERED_ROWS` live rows arrived during a replay. */
  onBufferOverflow(): void;
}

/** Writes rows as JSON lines, and buffers live rows while a replay runs. */
export class RowPrinter {
  private bufferedLines: string[] | undefined;
  private remainingLiveRows: number;

  constructor(
    private readonly output: Writable,
    maxLiveRows: number | undefined,
    private readonly listener: RowPrinterListener,
  ) {
    this.remainingLiveRows = maxLiveRows ?? Number.POSITIVE_INFINITY;
    output.on('drain', () => listener.onBackpressure(false));
  }

  /** Whether `maxLiveRows` live rows have been written. */
  get isDone(): boolean {
    return this.remainingLiveRows === 0 && !this.bufferedLines;
  }

  startBuffering(): void {
    this.bufferedLines ??= [];
  }

  stopBuffering(): void {
    const lines = this.bufferedLines ?? [];
    this.bufferedLines = undefined;
    this.writeLines(lines);
  }

  printBatch({ origin, records = [] }: SampleBatch): void {
    if (origin === 'backfill') {
      this.writeLines(records.map((record) => formatJsonLine(record, true)));
      return;
    }
    const lines = records.slice(0, this.remainingLiveRows).map((record) => formatJsonLine(record, false));
    this.remainingLiveRows -= lines.length;
    if (this.bufferedLines && this.bufferedLines.length + lines.length > MAX_BUFFERED_ROWS) {
      this.listener.onBufferOverflow();
      this.stopBuffering();
    }
    if (this.bufferedLines) for (const line of lines) this.bufferedLines.push(line);
    else this.writeLines(lines);
  }

  private writeLines(lines: readonly string[]): void {
    if (lines.length > 0 && !this.output.write(lines.join(''))) this.listener.onBackpressure(true);
  }
}
