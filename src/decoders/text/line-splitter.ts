import { type DecodeError, MAX_MESSAGE_BYTES } from '../record';

/** NUL ends a C string, and BEL is an slcan adapter's error reply. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these control characters end a line
const LINE_END_PATTERN = /[\r\n\0\x07]/;

const EXAMPLE_LENGTH = 200;

export interface LineListener {
  onLine(line: string): void;
  onError(error: DecodeError, example: string): void;
}

/** Splits a byte stream into non-empty lines. Invalid UTF-8 becomes U+FFFD. */
export class LineSplitter {
  readonly #textDecoder = new TextDecoder();
  #partialLine = '';
  /** Whether the current line has exceeded the limit, and is being discarded up to its end. */
  #isDiscarding = false;

  constructor(private readonly listener: LineListener) {}

  push(bytes: Uint8Array): void {
    const parts = this.#textDecoder.decode(bytes, { stream: true }).split(LINE_END_PATTERN);
    for (const [index, part] of parts.entries()) {
      if (index > 0) this.#endLine();
      if (this.#isDiscarding) continue;
      this.#partialLine += part;
      if (this.#partialLine.length <= MAX_MESSAGE_BYTES) continue;
      this.#discardLine({ reason: 'too_large', cause: `no line ending in ${MAX_MESSAGE_BYTES} characters` });
      this.#isDiscarding = true;
    }
  }

  /** Ends the stream. A last line without a line ending is used only if `isComplete`. */
  end(isComplete: boolean): void {
    this.#partialLine += this.#textDecoder.decode();
    if (!isComplete && this.#partialLine !== '')
      this.#discardLine({ reason: 'bad_line', cause: 'the input was disconnected in the middle of this line' });
    this.#endLine();
  }

  #endLine(): void {
    const line = this.#partialLine;
    this.#partialLine = '';
    this.#isDiscarding = false;
    if (line !== '') this.listener.onLine(line);
  }

  #discardLine(error: DecodeError): void {
    this.listener.onError(error, this.#partialLine.slice(0, EXAMPLE_LENGTH));
    this.#partialLine = '';
  }
}

/** Whether `line` looks like the end of a line such as `nextLine`, as the first line read from a running device may. */
export function isLineTail(line: string, nextLine: string): boolean {
  const [shape = '', nextShape = ''] = [line, nextLine].map((text) => text.trim().replace(/[-\d.]+/g, '0'));
  // A line of any format may end in digits.
  return shape.length < nextShape.length && (shape === '0' || nextShape.endsWith(shape));
}
