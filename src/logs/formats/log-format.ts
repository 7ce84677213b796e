import type { LogInput } from '../log-input';
import type { ParsedLog } from '../types';

/** A file format that Pitwall reads. To add one, create a directory here and list it in `LOG_FORMATS`. */
export interface LogFormat {
  /** Whether Pitwall writes this format, so that its values must not be converted. */
  isExact?: boolean;
  /** Whether the file is in this format. It may use only `input.bytes.peek` and the `head` of `input.getText()`. */
  detect(input: LogInput): Promise<boolean>;
  /**
   * Reads the entire file into `input.builder`. Throws an `AmbiguousInputError` if an option is needed, and a
   * `LogError` if no option would help.
   */
  read(input: LogInput): Promise<ParsedLog>;
}
