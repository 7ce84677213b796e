import type { LogFormat } from '../log-format';
import { readVboxLog } from './read';

/** A Racelogic `.vbo` file. */
export const vboxFormat: LogFormat = {
  detect: async (input) => /^\[(?:header|column names)\]\s*$/im.test((await input.getText()).head.slice(0, 16 * 1024)),
  read: readVboxLog,
};
