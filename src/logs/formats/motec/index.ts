import type { LogFormat } from '../log-format';
import { readMotecLog } from './read';

/** A MoTeC `.ld` file. */
export const motecFormat: LogFormat = {
  detect: async ({ bytes }) => (await bytes.hasSignature('@\0\0\0')) && bytes.hasSignature('\x40\x42\x0f\0', 66),
  read: readMotecLog,
};
