export interface SseListener {
  /**
   * Receives a fragment of an event's data. `eventName` is set if the `event` field came first, as it does from every
   * known server.
   */
  onData(fragment: string, eventName: string): void;
  /** Called at the blank line that ends an event with data. */
  onEventEnd(eventName: string): void;
  onComment(): void;
}

/** Lines other than `data` are truncated to this length. */
const MAX_FIELD_LENGTH = 256;

/**
 * Parses a stream of server-sent events. Unlike the usual libraries it emits data before the end of the line, because a
 * Mapache backfill is one line of many megabytes. It ignores `id`, which gives a backfill's end cursor before its data
 * has arrived.
 */
export class SseParser {
  private line = '';
  private eventName = '';
  private isInDataLine = false;
  private hasData = false;
  private isAfterCarriageReturn = false;

  constructor(private readonly listener: SseListener) {}

  push(chunk: string): void {
    if (chunk === '') return;
    let text = this.isAfterCarriageReturn && chunk[0] === '\n' ? chunk.slice(1) : chunk;
    this.isAfterCarriageReturn = chunk.endsWith('\r');
    if (text.includes('\r')) text = text.replace(/\r\n?/g, '\n');
    for (let index = 0; index < text.length;) {
      const lineEnd = text.indexOf('\n', index);
      this.appendToLine(text.slice(index, lineEnd < 0 ? undefined : lineEnd));
      if (lineEnd < 0) return;
      this.endLine();
      index = lineEnd + 1;
    }
  }

  private appendToLine(fragment: string): void {
    if (this.isInDataLine) {
      this.listener.onData(fragment, this.eventName);
      return;
    }
    const line = this.line + fragment;
    // Wait for the character after the colon, which must be dropped if it is a space.
    this.isInDataLine = line.length > 5 && line.startsWith('data:');
    this.line = this.isInDataLine ? '' : line.slice(0, MAX_FIELD_LENGTH);
    if (!this.isInDataLine) return;
    if (this.hasData) this.listener.onData('\n', this.eventName);
    this.hasData = true;
    this.listener.onData(line.slice(line[5] === ' ' ? 6 : 5), this.eventName);
  }

  private endLine(): void {
    const { line, isInDataLine } = this;
    this.line = '';
    this.isInDataLine = false;
    if (isInDataLine) return;
    if (line === '') {
      if (this.hasData) this.listener.onEventEnd(this.eventName);
      this.hasData = false;
      this.eventName = '';
    } else if (line.startsWith('event:')) this.eventName = line.slice('event:'.length).trim();
    else if (line[0] === ':') this.listener.onComment();
  }
}
