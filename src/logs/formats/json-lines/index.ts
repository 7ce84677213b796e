import type { LogFormat } from '../log-format';
import { isStreamOutput, readJsonLines } from './read';

/** The output of `pitwall stream`. */
export const jsonLinesFormat: LogFormat = {
  isExact: true,
  detect: async (input) => isStreamOutput(await input.getText()),
  read: readJsonLines,
};
