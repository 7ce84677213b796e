import { MAX_RECORD_LENGTH, parseJson, type RecordBuffer } from './record-buffer';

/**
 * Parses the elements of a JSON array incrementally, buffering at most one. All complete objects in a chunk go to
 * `JSON.parse` in one call, which is many times faster than a scanner. The scanner handles only an object that spans
 * two chunks, or a batch that failed to parse.
 */
export class JsonArrayReader {
  isClosed = false;
  private isInElement = false;
  private depth = 0;
  private isInString = false;
  private isEscaped = false;

  /** `onElement` receives undefined for an element that is not valid JSON. */
  constructor(
    private readonly elementBuffer: RecordBuffer,
    private readonly onElement: (value: unknown) => void,
  ) {}

  /** Parses the next chunk of the text after the array's opening `[`. */
  push(text: string): void {
    let hasTriedBatch = text.length > MAX_RECORD_LENGTH;
    for (let index = 0; index < text.length && !this.isClosed;) {
      const character = text[index]!;
      if (this.isInElement) index = this.scanElement(text, index);
      else if (character === ']') this.isClosed = true;
      else if (character === ',' || character <= ' ') index++;
      else if (hasTriedBatch) this.isInElement = true;
      else {
        hasTriedBatch = true;
        index = this.parseBatch(text, index);
      }
    }
  }

  /**
   * Parses `text` from `start` to its last `}`, and returns the index to continue from. If that `}` is inside a string
   * or a nested value, the slice is invalid JSON, so a successful parse proves that it ends at an element boundary.
   */
  private parseBatch(text: string, start: number): number {
    const end = text.lastIndexOf('}') + 1;
    const elements = end > start ? parseJson(`[${text.slice(start, end)}]`) : undefined;
    if (!Array.isArray(elements)) return start;
    elements.forEach(this.onElement);
    return end;
  }

  private scanElement(text: string, start: number): number {
    for (let index = start; index < text.length; index++) {
      const character = text[index];
      if (this.isEscaped) this.isEscaped = false;
      else if (this.isInString) {
        this.isEscaped = character === '\\';
        this.isInString = character !== '"';
      } else if (character === '"') this.isInString = true;
      else if (character === '{' || character === '[') this.depth++;
      else if (this.depth === 0) {
        if (character === ',' || character === ']') return this.finishElement(text, start, index);
      } else if ((character === '}' || character === ']') && --this.depth === 0) {
        return this.finishElement(text, start, index + 1);
      }
    }
    this.elementBuffer.append(text.slice(start));
    return text.length;
  }

  private finishElement(text: string, start: number, end: number): number {
    this.elementBuffer.append(text.slice(start, end));
    const elementText = this.elementBuffer.takeText();
    if (elementText !== undefined) this.onElement(parseJson(elementText));
    this.isInElement = false;
    return end;
  }
}
