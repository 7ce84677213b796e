export const MAX_RECORD_LENGTH = 16 * 1024 * 1024;

const RETAINED_EDGE_LENGTH = 4096;
const NAME_FIELD_PATTERN = /"name"\s*:\s*"((?:[^"\\]|\\.){1,200})/;

/** Accumulates the JSON text of one record. Beyond `MAX_RECORD_LENGTH`, it retains only the start and the end. */
export class RecordBuffer {
  private text = '';
  private isOversize = false;

  /** `onOversize` receives the skipped record's signal name, if that occurs in the retained text. */
  constructor(private readonly onOversize: (name: string | undefined) => void) {}

  append(fragment: string): void {
    this.text += fragment;
    this.isOversize ||= this.text.length > MAX_RECORD_LENGTH;
    if (this.isOversize)
      this.text =
        this.text.slice(0, RETAINED_EDGE_LENGTH) + this.text.slice(RETAINED_EDGE_LENGTH).slice(-RETAINED_EDGE_LENGTH);
  }

  /**
   * Returns the record's text and resets the buffer. For an oversize record, calls `onOversize` and returns undefined.
   */
  takeText(): string | undefined {
    const { text, isOversize } = this;
    this.text = '';
    this.isOversize = false;
    if (!isOversize) return text;
    this.onOversize(NAME_FIELD_PATTERN.exec(text)?.[1]);
    return undefined;
  }
}

/** Parses `text`, or returns undefined if it is not valid JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
